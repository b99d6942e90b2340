// The live page: a viewer on a WebSocket at the page's own address.

import { Viewer } from "./viewer.js";

const PROGRAM_ENDED = 1000;
const VIEWER_REFUSED = 1008;
const LONGEST_RETRY_MS = 3000;

/** @type {WebSocket} */
let socket;
let retryMs = 100;
const viewer = new Viewer(document.body, (message) => {
  if (socket.readyState === WebSocket.OPEN) socket.send(message);
});

function connect() {
  const address = new URL(location.href);
  address.protocol = address.protocol === "https:" ? "wss:" : "ws:";
  address.hash = "";
  socket = new WebSocket(address);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => viewer.connect();
  socket.onmessage = (event) => {
    retryMs = 100;
    viewer.receive(new Uint8Array(event.data));
  };
  socket.onclose = ({ code, reason }) => {
    if (code === PROGRAM_ENDED || code === VIEWER_REFUSED) {
      viewer.disconnect(reason || "The program has ended.");
      return;
    }
    viewer.disconnect(
      "There is no connection to the program. Trying again…\n" +
        "If it was restarted, open its new address.",
    );
    setTimeout(connect, retryMs);
    retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS);
  };
}

viewer.surface.open();
if (viewer.surface.gl) connect();
