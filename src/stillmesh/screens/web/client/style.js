// The look of everything that lies over the canvas. It is dark and nearly opaque, with a pale edge,
// so that it reads on any picture.

const STYLE = `
.sm-card{box-sizing:border-box;margin:0;border:1px solid #ffffff30;border-radius:8px;color:#eef1f6;
  background:#171a21;box-shadow:0 2px 10px #0004;color-scheme:dark;text-align:left;
  font:13px/1.4 system-ui,sans-serif;accent-color:#6db3ff;pointer-events:auto}
.sm-card *{box-sizing:border-box;font:inherit}
.sm-card:focus-visible,.sm-card :focus-visible{outline:2px solid #6db3ff;outline-offset:-1px}
.sm-side{position:absolute;inset:8px;display:flex;flex-direction:column;align-items:flex-end;gap:8px;
  pointer-events:none}
.sm-fit{order:2;margin-top:auto;display:flex;flex:none;gap:8px;align-items:center}
.sm-fit[hidden]{display:none}
.sm-fit button{min-height:32px;padding:0 12px;cursor:pointer}
.sm-fit span{padding:4px 8px;pointer-events:none;font-size:12px}
.sm-panel{order:1;flex:0 1 auto;min-height:34px;max-width:100%;overflow:hidden auto;
  overscroll-behavior:contain;scrollbar-width:thin}
.sm-panel[open]{width:284px;padding-bottom:6px}
.sm-panel[inert]>*{opacity:.5}
.sm-panel summary{padding:7px 12px;font-weight:600;cursor:pointer;user-select:none;
  overflow-wrap:anywhere}
.sm-panel>summary{position:sticky;top:0;z-index:1;background:#171a21}
.sm-panel details{margin-top:4px;border-top:1px solid #ffffff1c}
.sm-panel details details{margin-left:10px}
.sm-panel details+.sm-row{margin-top:4px;padding-top:8px;border-top:1px solid #ffffff1c}
.sm-row{display:grid;grid-template-columns:minmax(0,1fr) auto;gap:0 8px;align-items:center;
  padding:3px 12px}
.sm-row>label,.sm-row>span:first-child{margin:0;color:#c3cad6;overflow-wrap:anywhere}
.sm-row input,.sm-row select,.sm-row button{margin:0;min-width:0;color:inherit}
.sm-row :is(button,select,[type=text],[type=number],[type=color]){min-height:28px;padding:2px 8px;
  border:1px solid #ffffff30;border-radius:5px;background:#2b303b}
.sm-row button{cursor:pointer;overflow-wrap:anywhere}
.sm-row button:hover{background:#394050}
.sm-row button:active{background:#4a5468}
.sm-row :is(select,[type=text]){width:150px}
.sm-row [type=color]{width:56px;height:28px;padding:2px 4px}
.sm-row [type=checkbox]{width:18px;height:18px;margin:4px 0}
.sm-row [type=range]{height:20px;touch-action:pan-y}
.sm-row .sm-wide{grid-column:1/-1;width:100%}
.sm-row .sm-number{font-variant-numeric:tabular-nums}
.sm-row input.sm-number{width:96px;min-height:0;padding:0 4px}
.sm-row p{margin:0;color:inherit;white-space:pre-wrap;overflow-wrap:anywhere}
.sm-row svg{height:56px;margin-top:3px;border-radius:5px;background:#0d0f14}
.sm-row small{color:#9aa3b3;font-size:11px}
.sm-six{display:grid;grid-template-columns:auto 1fr auto 1fr auto 1fr;gap:3px 4px;align-items:center}
.sm-six [type=number]{width:100%;padding:2px 4px;appearance:textfield}
.sm-six ::-webkit-inner-spin-button{display:none}
.sm-handles{position:absolute;inset:0;width:100%;height:100%;pointer-events:none;fill:none;
  stroke-linecap:round;stroke-linejoin:round}
.sm-handles g{cursor:grab}
.sm-handles .sm-reach{stroke:transparent;stroke-width:16;pointer-events:stroke}
.sm-handles .sm-edge{stroke:#000a;stroke-width:5}
.sm-handles .sm-line{stroke:currentColor;stroke-width:3}
.sm-handles :is(.sm-edge,.sm-line).sm-solid{fill:currentColor}
.sm-handles .sm-reach.sm-solid{pointer-events:all}
.sm-handles g:hover .sm-line,.sm-handles .sm-held .sm-line{color:#ffe066}
.sm-transport{position:absolute;left:8px;right:8px;bottom:8px;display:flex;
  align-items:center;gap:0 10px;padding-right:12px;white-space:nowrap}
.sm-transport button{width:48px;height:44px;padding:0 17px;border:0;background:none;cursor:pointer}
.sm-transport button div{width:14px;height:14px;background:#fff}
.sm-transport input{flex:1 1 90px;min-width:0;height:44px;margin:0;accent-color:#fff}
.sm-transport span{font-size:13px;font-variant-numeric:tabular-nums}
.sm-transport select{height:44px;max-width:200px;border:0;background:#171a21;color:inherit}
@media (max-width:480px){
  .sm-transport{gap:6px;padding-right:8px}
  .sm-transport select{max-width:84px;text-overflow:ellipsis}
  .sm-transport span span{display:none}
}
@media (pointer:coarse){
  .sm-card{font-size:15px}
  .sm-fit button,.sm-row :is(button,select,[type=text],[type=number],[type=color]){min-height:44px}
  .sm-row :is(input,select){font-size:16px}
  .sm-panel{min-height:46px}
  .sm-panel summary{padding:12px}
  .sm-row [type=range]{height:36px}
  .sm-row [type=checkbox]{width:28px;height:28px;margin:8px 0}
  .sm-handles .sm-reach{stroke-width:28}
}
.sm-narrow .sm-panel{order:3}
.sm-narrow .sm-panel[open]{width:100%;max-height:45%}
.sm-narrow .sm-fit[hidden]~.sm-panel,.sm-narrow:not(:has(.sm-fit)) .sm-panel{margin-top:auto}
`;

/** Add the style sheet within `parent`, which may lie in a shadow tree. @param {HTMLElement} parent */
export function addStyle(parent) {
  return parent.appendChild(element("style", { textContent: STYLE }));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, unknown>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * @param {string} tag @param {Record<string, string>} attributes @param {Node[]} children
 */
export function svgElement(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}
