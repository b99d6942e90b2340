// The elements for each kind of control. screens/controls/control.py describes them.

import { element, svgElement } from "../style.js";

const LONGEST_TEXT = 4000;
const GIZMO_FIELDS = ["x", "y", "z", "roll", "pitch", "yaw"];

/**
 * @typedef {{kind: string, groups: string[], label: string, [detail: string]: any}} Description
 * @typedef {(value: any) => void} Edit
 * @typedef {{parts: Element[], show(description: Description): void}} Row
 */

/** @param {number} value @param {number} span the range that it lies in, or 0 */
function numberText(value, span) {
  const size = Math.max(span, span ? 0 : Math.abs(value)) || 1;
  if (size < 1e-5 || Math.abs(value) >= 1e12) return value.toExponential(2);
  const text = value.toFixed(Math.max(0, 2 - Math.floor(Math.log10(size))));
  return Number(text) ? text : text.replace("-", "");
}

/** @param {string} label @param {HTMLElement} input */
function labelFor(label, input) {
  input.id = `sm-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`; // views may share a page
  return element("label", { htmlFor: input.id }, label);
}

/** Assigning an equal value would still move the caret. @param {{value: string}} input @param {string} value */
function setValue(input, value) {
  if (input.value !== value) input.value = value;
}

/** @type {Record<string, (label: string, edit: Edit) => Row>} */
export const ROW_MAKERS = {
  slider(label, edit) {
    const range = element("input", { type: "range", className: "sm-wide" });
    const readout = element("span", { className: "sm-number", title: "Click to type a value" });
    const field = element("input", { type: "number", className: "sm-number", step: "any" });
    /** @param {number} value */
    const showNumber = (value) => {
      const span = Number(range.max) - Number(range.min);
      const stepped = String(Number(value.toPrecision(12)));
      readout.textContent = range.step === "any" ? numberText(value, span) : stepped;
    };
    const send = () => {
      showNumber(range.valueAsNumber);
      edit(range.valueAsNumber);
    };
    range.oninput = send;
    readout.onclick = () => {
      Object.assign(field, { value: readout.textContent, ariaLabel: `Exact value of ${label}` });
      readout.replaceWith(field);
      field.focus();
      field.select();
    };
    field.onchange = () => {
      if (!field.value) return;
      range.value = field.value; // which brings it into range, and onto a step
      send();
    };
    field.onkeydown = (event) => void (event.key === "Enter" && field.blur());
    field.onblur = () => field.replaceWith(readout);
    return {
      parts: [labelFor(label, range), readout, range],
      show({ value, low, high, step }) {
        Object.assign(range, { min: low, max: high, step: step ?? "any", value });
        showNumber(value);
      },
    };
  },

  checkbox(label, edit) {
    const box = element("input", { type: "checkbox", onchange: () => edit(box.checked) });
    return { parts: [labelFor(label, box), box], show: ({ value }) => void (box.checked = value) };
  },

  button(label, edit) {
    const button = element("button", { className: "sm-wide", onclick: () => edit(true) }, label);
    return { parts: [button], show() {} };
  },

  choice(label, edit) {
    const list = element("select", { onchange: () => edit(list.value) });
    let listed = "";
    return {
      parts: [labelFor(label, list), list],
      show({ value, options }) {
        if (listed !== (listed = JSON.stringify(options))) {
          list.replaceChildren();
          for (const name of options) list.append(new Option(name, name));
        }
        setValue(list, value);
      },
    };
  },

  text(label, edit) {
    const field = element("input", { type: "text", maxLength: LONGEST_TEXT, autocomplete: "off" });
    field.oninput = () => edit(field.value.slice(0, LONGEST_TEXT));
    return { parts: [labelFor(label, field), field], show: ({ value }) => setValue(field, value) };
  },

  color(label, edit) {
    const well = element("input", { type: "color", oninput: () => edit(well.value) });
    return { parts: [labelFor(label, well), well], show: ({ value }) => setValue(well, value) };
  },

  gizmo(label, edit) {
    const grid = element("div", { className: "sm-wide sm-six" });
    /** @type {number[]} */
    let numbers = [];
    const fill = () => {
      fields.forEach((field, index) => {
        const text = String(Number(numbers[index].toFixed(index < 3 ? 3 : 1)));
        // What is being typed may not be a number yet, as "-" is not.
        if (!typedIn.has(field)) setValue(field, text);
      });
    };
    const typedIn = new Set();
    const fields = GIZMO_FIELDS.map((name, index) => {
      const field = element("input", { type: "number", step: "any", ariaLabel: `${label} ${name}` });
      const send = () => void (field.value && edit([index, field.valueAsNumber]));
      field.oninput = () => (typedIn.add(field), send());
      field.onblur = () => (typedIn.delete(field), fill());
      field.onkeydown = (event) => {
        const sign = { ArrowUp: 1, ArrowDown: -1 }[event.key];
        if (!sign) return;
        event.preventDefault();
        const step = sign * (index < 3 ? 0.01 : 1) * (event.shiftKey ? 10 : 1);
        field.value = String(Number(((field.valueAsNumber || 0) + step).toFixed(4)));
        send();
      };
      grid.append(element("small", { ariaHidden: "true" }, name), field);
      return field;
    });
    return {
      parts: [element("span", {}, label), grid],
      show({ value }) {
        numbers = value;
        fill();
      },
    };
  },

  note() {
    const text = element("p", { className: "sm-wide" });
    return { parts: [text], show: ({ value }) => void (text.textContent = value) };
  },

  plot(label) {
    const line = svgElement("path", {
      fill: "none",
      stroke: "#6db3ff",
      "stroke-width": "1.5",
      "stroke-linecap": "round",
      "vector-effect": "non-scaling-stroke",
    });
    const frame = { viewBox: "-10 -80 1020 1160", preserveAspectRatio: "none", role: "img" };
    const chart = svgElement("svg", { ...frame, class: "sm-wide", "aria-label": label }, line);
    const readout = element("span", { className: "sm-number" });
    const ends = element("small", { className: "sm-wide sm-number" });
    return {
      parts: [element("span", {}, label), readout, chart, ends],
      show({ value, heights, range: [low, high] }) {
        const steps = heights.map((/** @type {number} */ height, /** @type {number} */ at) => {
          const point = `${((1000 * at) / (heights.length - 1 || 1)).toFixed(1)} ${1000 - height}`;
          return height < 0 ? "" : heights[at - 1] >= 0 ? `L${point}` : `M${point}h0`;
        });
        line.setAttribute("d", steps.join(""));
        readout.textContent = value === null ? "" : numberText(value, high - low);
        ends.textContent = `${numberText(low, high - low)} to ${numberText(high, high - low)}`;
      },
    };
  },
};
