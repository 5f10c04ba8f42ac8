// Shared by the figures of /whatif, in which one variable is dragged through `data.values`.
const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, Home: -Infinity, End: Infinity };

// A number, to the digits that matter for a variable with this spread.
function rounded(value, spread) {
  const digits = 1 - Math.floor(Math.log10(spread / 1.5));
  if (digits > 6 || Math.abs(value) >= 1e9) return value.toExponential(2).replaceAll("-", "−");
  return signed(value, Math.max(0, digits));
}

// The state is `value`, from 0 to 100, as in the URL. It stands for the nearest of the stops.
function setting(data, tell, draw) {
  let value = 0;
  const last = () => data.values.length - 1;
  const stop = () => Math.round((value * last()) / 100);
  const text = () => (data.values.every(Number.isInteger) ? signed(data.values[stop()], 0) : rounded(data.values[stop()], (data.values.at(-1) - data.values[0]) / 4));
  function moveTo(wanted, after) {
    value = Math.round((100 * clamp(wanted, 0, last())) / last());
    draw();
    tell(after);
  }
  // `stopAt` gives the stop under a pointer. A finger that only scrolls the page changes nothing.
  function dragOn(element, stopAt) {
    draggable(
      element,
      (down) => (event) => (event !== down || down.pointerType === "mouse") && moveTo(stopAt(event), Infinity),
      () => tell(),
    );
    element.onclick = (click) => moveTo(stopAt(click), 0);
  }
  function keysOn(element) {
    element.onkeydown = (event) => {
      if (!(event.key in KEY_STEPS)) return;
      event.preventDefault();
      moveTo(stop() + KEY_STEPS[event.key], 250);
    };
  }
  return { stop, text, moveTo, dragOn, keysOn, read: () => ({ value }), write: (state) => (value = state.value) };
}
