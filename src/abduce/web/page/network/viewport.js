// Panning and zooming a drawing: by dragging, pinching, the wheel and the keyboard.

import { svg } from "../dom.js";

const SMALLEST = 0.01;
const LARGEST = 3;
const LARGEST_FIT = 1.3;
const LEAST_LEGIBLE = 0.25;
const SLIVER = 0.15; // A share of the room's width or height.
const BUTTONS = 56; // The height that the zoom buttons take from the foot of the drawing's room.
const LEAST_DRAG = 4;
const KEY_STEP = 60;
const PANS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOMS = { "+": 1.25, "=": 1.25, "-": 0.8 };

export class Viewport {
  #stage = svg("g");
  #pointers = new Map();
  #dragged = 0;
  #x = 0;
  #y = 0;
  #scale = 1;
  #size = { width: 1, height: 1 };
  #fitted = false;

  element = svg(
    "svg",
    {
      class: "viewport",
      tabindex: 0,
      role: "group",
      "aria-label": "The network. Arrow keys pan, and plus and minus zoom.",
      onpointerdown: (event) => this.#press(event),
      onpointermove: (event) => this.#drag(event),
      onpointerup: (event) => this.#pointers.delete(event.pointerId),
      onpointercancel: (event) => this.#pointers.delete(event.pointerId),
      onwheel: (event) => this.#wheel(event),
      onkeydown: (event) => this.#key(event),
    },
    this.#stage,
  );

  constructor() {
    new ResizeObserver(() => this.#fitted && this.fit()).observe(this.element);
  }

  /** Fit a drawing in; or, if it would then be an illegible sliver, start at the box `focus`. */
  show(drawing, size, focus) {
    this.#stage.replaceChildren(drawing);
    this.#size = size;
    this.fit();
    const room = this.element.getBoundingClientRect();
    const share = this.#scale * Math.min(size.width / room.width, size.height / room.height);
    if (this.#scale < LEAST_LEGIBLE && share < SLIVER) this.reveal(focus);
  }

  clear() {
    this.#stage.replaceChildren();
  }

  fit() {
    const { width, height } = this.#size;
    const scale = Math.min(this.#fitting(this.#size), LARGEST_FIT);
    this.#centre(width / 2, height / 2, scale);
    this.#fitted = true;
  }

  /** Bring a box to the middle: whole, and if it has room, large enough to read. */
  reveal(box) {
    const scale = Math.min(Math.max(this.#scale, 1), this.#fitting(box));
    this.#centre(box.x + box.width / 2, box.y + box.height / 2, scale);
  }

  /** Zoom about a point of the window: by default, the middle of the drawing's room. */
  zoom(factor, about) {
    const room = this.element.getBoundingClientRect();
    const x = about ? about.x - room.x : room.width / 2;
    const y = about ? about.y - room.y : room.height / 2;
    const scale = Math.min(Math.max(this.#scale * factor, SMALLEST), LARGEST);
    const change = scale / this.#scale;
    this.#move(x - (x - this.#x) * change, y - (y - this.#y) * change, scale);
  }

  #fitting({ width, height }) {
    const room = this.element.getBoundingClientRect();
    return Math.max(Math.min(room.width / width, (room.height - BUTTONS) / height), SMALLEST);
  }

  #centre(x, y, scale) {
    const room = this.element.getBoundingClientRect();
    this.#move(room.width / 2 - x * scale, (room.height - BUTTONS) / 2 - y * scale, scale);
  }

  #move(x, y, scale = this.#scale) {
    [this.#x, this.#y, this.#scale, this.#fitted] = [x, y, scale, false];
    this.#stage.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  }

  #press(event) {
    this.#dragged = 0;
    this.#pointers.set(event.pointerId, event);
  }

  #drag(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last || !event.buttons) return;
    this.#pointers.set(event.pointerId, event);
    const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
    this.#dragged += distance(event, last);
    if (this.#dragged < LEAST_DRAG) return;
    this.element.setPointerCapture(event.pointerId); // The drag then ends in no click on a state.
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (other) this.zoom(distance(event, other) / (distance(last, other) || 1), other);
    else this.#move(this.#x + event.x - last.x, this.#y + event.y - last.y);
  }

  #wheel(event) {
    event.preventDefault();
    this.zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.0015)), event);
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [pan, zoom] = [PANS[event.key], ZOOMS[event.key]];
    if (pan) this.#move(this.#x + pan[0] * KEY_STEP, this.#y + pan[1] * KEY_STEP);
    if (zoom) this.zoom(zoom);
    if (pan || zoom) event.preventDefault();
  }
}
