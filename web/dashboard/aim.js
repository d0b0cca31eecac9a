// A click acts on what the person aimed at, or on nothing.
//
// The page redraws itself, so a control can slide under the pointer between aim and click. Three rules prevent harm:
// 1. Timed redraws wait while the person points, touches or scrolls.
// 2. A control that has just appeared or moved takes no click, which also covers the second half of a double click.
// 3. Nor does one that came under a resting pointer, until the pointer has moved or the person has been told.

const CONTROLS = "button, a";
/** Longer than a double click, and than it takes to notice a change and hold back. */
const SETTLING_MILLISECONDS = 700;
const AIMING_MILLISECONDS = 1200;
const UNNOTICED_PIXELS = 4;
/** A hand that rests on the mouse moves it less. */
const AIMING_PIXELS = 8;

/** @type {WeakMap<Element, ReturnType<typeof setTimeout>>} */
const settling = new WeakMap();
/** @type {{clientX: number, clientY: number} | null} */
let pointer = null;
/** A control that came under the pointer, and where that rested. @type {{control: Element, x: number, y: number} | null} */
let cameUnderPointer = null;
let lastAim = -Infinity;

export const isAiming = () => performance.now() - lastAim < AIMING_MILLISECONDS;

const underPointer = () =>
  (pointer && document.elementFromPoint(pointer.clientX, pointer.clientY)?.closest(CONTROLS)) ?? null;

const places = () =>
  new Map([...document.querySelectorAll(CONTROLS)].map((control) => [control, control.getBoundingClientRect()]));

/** @param {Element} control */
function unsettle(control) {
  clearTimeout(settling.get(control));
  control.ariaDisabled = "true";
  const settle = () => control.removeAttribute("aria-disabled");
  settling.set(control, setTimeout(settle, SETTLING_MILLISECONDS));
}

/** Draws, and notes which controls that has moved. @param {() => void} draw */
export function drawCarefully(draw) {
  const [before, aimedAt] = [places(), underPointer()];
  draw();
  for (const [control, now] of places()) {
    const then = before.get(control);
    if (!then || Math.hypot(now.x - then.x, now.y - then.y) > UNNOTICED_PIXELS) unsettle(control);
  }
  const found = underPointer();
  if (pointer && found && found !== aimedAt) {
    cameUnderPointer = { control: found, x: pointer.clientX, y: pointer.clientY };
    unsettle(found);
  }
}

/** @param {() => void} tellOfMiss Says that a single click did nothing. */
export function guardClicks(tellOfMiss) {
  const aim = () => {
    lastAim = performance.now();
    cameUnderPointer = null;
  };
  const point = (/** @type {PointerEvent} */ event) => {
    pointer = event;
    const rest = cameUnderPointer;
    const hasLeft = !rest || Math.hypot(event.clientX - rest.x, event.clientY - rest.y) > AIMING_PIXELS;
    // A finger is aimed anew for each tap, while a mouse may be pressed where it has rested.
    if ((event.type === "pointermove" && hasLeft) || event.pointerType === "touch") aim();
  };
  addEventListener("pointermove", point);
  addEventListener("pointerdown", point);
  addEventListener("wheel", aim, { passive: true });

  const check = (/** @type {MouseEvent} */ event) => {
    const control = event.target instanceof Element && event.target.closest(CONTROLS);
    // The keyboard's focus stays with its control, wherever that goes.
    const isByKeyboard = event.detail === 0;
    if (!control || isByKeyboard || !(control.ariaDisabled || control === cameUnderPointer?.control)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.detail > 1) return;
    aim();
    tellOfMiss();
  };
  addEventListener("click", check, { capture: true });
}
