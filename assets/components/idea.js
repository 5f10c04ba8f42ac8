// The home page's figure: dragging a latent variable moves the observations and both codes.
const LAYOUT = `
  <div class="panels">
    <figure data-name="latents"><figcaption>1. Two latents: drag the dot</figcaption><canvas role="img" aria-label="The two latents, as a dot on a grid"></canvas>
      <label>z₁ <input type="range" step="0.1"></label><label>z₂ <input type="range" step="0.1"></label></figure>
    <figure data-name="observations"><figcaption>2. What we observe</figcaption><canvas role="img" aria-label="The observations, as bars"></canvas>
      <p>The learner sees only these bars. Each depends on both latents.</p></figure>
    <figure data-name="mixed"><figcaption>3. An autoencoder's guess</figcaption><canvas role="img" aria-label="The autoencoder's code, as a dot on the same grid"></canvas>
      <p><output></output>Its encoder turns the bars into two numbers, called the code.</p></figure>
    <figure data-name="unmixed"><figcaption>4. Its guess with interventions</figcaption><canvas role="img" aria-label="The code that was learned with interventions, as a dot on the same grid"></canvas>
      <p><output></output>Interventions are experiments: more data, with z₁ held still and then z₂.</p></figure>
  </div>`;

export default sketch("idea", LAYOUT, (root, data) => {
  const [latents, observed, ...codes] = root.querySelectorAll("canvas");
  const [sliders, outputs] = ["input", "output"].map((tag) => root.querySelectorAll(tag));
  const { reach, colours } = data;
  const levels = range(9).map((k) => reach * (k / 4 - 1));
  const everywhere = levels.flatMap((a) => levels.map((b) => [a, b]));
  const observe = (point) => evaluate(data.decoder, point);
  const spans = observe([0, 0]).map((_, column) => extent(everywhere.map((point) => observe(point)[column])));
  let z = [0.5 * reach, -0.3 * reach];

  function drawPlane(canvas, project, names) {
    const far = Math.max(...everywhere.flatMap(project).map(Math.abs));
    const view = panel(canvas, (point) => point, [[-far, -far], [far, far]]);
    const lines = (side, at) => [-reach, reach].map((end) => project(side ? [end, at] : [at, end]));
    view.stroke(levels.map((at) => lines(1, at)), colours.truth, 1, [], 0.6);
    levels.forEach((at, k) => view.stroke([lines(0, at)], colours.grid[k], 2.5));
    const [x, y] = project(z);
    const ink = getComputedStyle(root).color;
    view.stroke([[[x, -far], [x, y], [-far, y]]], ink, 1.5, [4, 3]);
    view.pen.fillStyle = ink;
    view.pen.fill(new Path2D(`M${view.pixel([x, y])}m-10 0a10 10 0 1 0 20 0a10 10 0 1 0 -20 0`));
    Object.assign(view.pen, { font: "bold 19px sans-serif", textAlign: "right" }).fillText(`${names}₁`, SIZE - 18, SIZE - 20);
    view.pen.fillText(`${names}₂`, 42, 36);
  }

  function draw() {
    const x = observe(z);
    drawPlane(latents, (point) => point, "z");
    const bars = x.map((value, k) => {
      const height = 0.03 + (value - spans[k][0]) / (spans[k][1] - spans[k][0]);
      return [[k + 0.1, 0], [k + 0.9, 0], [k + 0.9, height], [k + 0.1, height]];
    });
    panel(observed, (point) => point, [[0, 0], [x.length, 1.05]]).fill(bars, colours.observed, 1);
    data.encoders.forEach((encoder, k) => {
      drawPlane(codes[k], (point) => evaluate(encoder, observe(point)), "ẑ");
      outputs[k].textContent = evaluate(encoder, x).map((code, side) => `ẑ${"₁₂"[side]} = ${signed(code, 2)}`).join("\u2003");
    });
    sliders.forEach((slider, side) => Object.assign(slider, { min: -reach, max: reach, value: z[side] }));
  }

  draggable(latents, () => (event) => {
    z = pointedAt(latents, event).map((share) => reach * clamp(2 * share - 1, -1, 1));
    draw();
  });
  sliders.forEach((slider, side) => (slider.oninput = () => ((z[side] = slider.valueAsNumber), draw())));
  return { draw, write() {} };
});
