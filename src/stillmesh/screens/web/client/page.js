// The live page: a viewer on a WebSocket at the page's own address.

import { Viewer } from "./viewer.js";

// The codes with which the program closes the socket.
const PROGRAM_ENDED = 1000;
const VIEWER_REFUSED = 1008;
const PROGRAM_MAY_RETURN = 1012;
const LONGEST_RETRY_MS = 1000;

/** @type {WebSocket} */
let socket;
let retryMs = 100;
let isWaiting = false;
const send = (/** @type {string} */ message) => {
  if (socket.readyState === WebSocket.OPEN) socket.send(message);
};
const viewer = new Viewer(document.body, send, { name: location.pathname + location.search });

function connect() {
  const address = new URL(location.href);
  address.protocol = address.protocol === "https:" ? "wss:" : "ws:";
  address.hash = "";
  socket = new WebSocket(address);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => {
    isWaiting = false;
    viewer.connect();
  };
  socket.onmessage = (event) => {
    retryMs = 100;
    viewer.receive(new Uint8Array(event.data));
  };
  socket.onclose = ({ code, reason }) => {
    if (code === PROGRAM_ENDED || code === VIEWER_REFUSED) {
      viewer.disconnect(reason || "The program has ended. Run it again and open its new address.");
      return;
    }
    if (code === PROGRAM_MAY_RETURN) {
      viewer.disconnect("The program has ended. Run it again, and this page will follow.");
    } else if (!isWaiting) {
      viewer.disconnect(
        "There is no connection to the program. Trying again… " +
          "If it was restarted without token=, open its new address.",
      );
    }
    isWaiting = true;
    setTimeout(connect, retryMs);
    retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS);
  };
}

viewer.surface.open();
if (viewer.surface.gl) connect();
