// A press counts only if the person can have seen what they pressed. This holds on every page.

const PAUSE_MS = 400;
/** For a button that has slid under the pointer, and would get a click meant for another. */
const SLID_UNDER_MS = 1500;
const timers = new WeakMap();
let pointer = { x: -1, y: -1 };

/** Have a button ignore the pointer for a moment, as it has just appeared or moved. */
export function pause(button, ms = PAUSE_MS) {
  button.ariaDisabled = "true";
  clearTimeout(timers.get(button));
  timers.set(button, setTimeout(() => (button.ariaDisabled = null), ms));
}

/** Make a change within `scope`, and pause the buttons that it moves. */
export function pauseMoved(scope, rearrange) {
  const place = (button) => {
    const { x, y } = button.getBoundingClientRect();
    return `${Math.round(x)} ${Math.round(y)}`;
  };
  const inView = () => [...scope.querySelectorAll("button")].filter((b) => b.checkVisibility());
  const before = new Map(inView().map((button) => [button, place(button)]));
  rearrange();
  if (!before.size) return;
  const under = document.elementFromPoint(pointer.x, pointer.y);
  for (const button of inView().filter((each) => before.get(each) !== place(each)))
    pause(button, button.contains(under) ? SLID_UNDER_MS : PAUSE_MS);
}

function ignore(event) {
  event.preventDefault();
  event.stopPropagation();
}

// A click's `detail` is 0 by keyboard, and 2 for the second half of a double click.
function onClick(event) {
  const button = event.target.closest?.("button");
  if (button && event.detail > (button.ariaDisabled ? 0 : 1)) ignore(event);
}

// A key that is held down would press whatever gets the focus next.
function onKey(event) {
  if (event.repeat && event.key === "Enter" && !event.target.matches("textarea.prose"))
    ignore(event);
}

for (const name of ["pointermove", "pointerdown"])
  addEventListener(name, ({ x, y }) => (pointer = { x, y }), { capture: true });
addEventListener("click", onClick, { capture: true });
addEventListener("keydown", onKey, { capture: true });
