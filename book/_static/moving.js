// Plays the moving pictures. Their frames come from page.figure(..., moving=...), with every number
// and sentence in them, so this file only draws. Everything reaches the page as text.
"use strict";

(() => {
  const PAUSE = 1100; // milliseconds between frames, while a picture plays

  function fill(node, attributes, children) {
    Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
    node.append(...children);
    return node;
  }
  const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
  const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

  // Sets names such as x1 with a subscript.
  const typeset = (text) => text.split(/\bx(\d+)\b/).map((part, i) =>
    i % 2 ? html("span", {}, html("i", {}, "x"), html("sub", {}, part)) : part);

  // A view builds its picture once. `show` then changes it in place, so that moving.css can animate it.

  // A bar for each predictor's inclusion probability, and one for the signal.
  function vote({ names }) {
    function column(name, kind) {
      const value = html("span", { class: "value" });
      const node = html("div", { class: `column ${kind}` },
        html("div", { class: "bar" }, value), html("span", { class: "name" }, ...typeset(name)));
      const show = (probability, chosen) => {
        node.style.setProperty("--height", probability ?? 0);
        node.classList.toggle("absent", probability === undefined);
        node.classList.toggle("chosen", chosen);
        value.textContent = probability?.toFixed(2) ?? "";
      };
      return { node, show };
    }
    const columns = names.map((name) => column(name, "predictor"));
    const signal = column("at least one", "signal");
    const chart = html("div", { class: "chart" },
      html("div", { class: "predictors" }, ...columns.map(({ node }) => node), html("div", { class: "half" }, "½")),
      signal.node);
    const verdicts = [html("span", {}), html("span", {})];
    const picture = html("div", {}, html("p", { class: "title" }, "Probability of belonging in the model"), chart);
    const words = html("div", { class: "verdicts" },
      html("p", { class: "median" }, html("b", {}, "Median probability model."), " ", verdicts[0]),
      html("p", { class: "signal" }, html("b", {}, "Signal."), " ", verdicts[1]));

    function show(frame) {
      columns.forEach((bar, j) => bar.show(frame.inclusion[j], frame.median.includes(names[j])));
      signal.show(frame.signal, true);
      words.classList.toggle("emptied", !frame.median.length);
      verdicts.forEach((verdict, k) => verdict.replaceChildren(...typeset(frame.verdicts[k])));
    }
    return { picture, words, show, forward: "Add a near-copy" };
  }

  // Two walkers, each on its own copy of a landscape of models.
  function walk({ models, links, walkers }) {
    function scaled(values, from, to) {
      const [low, high] = [Math.min(...values), Math.max(...values)];
      return values.map((value) => from + ((to - from) * (value - low)) / (high - low));
    }
    const xs = scaled(models.map(({ across }) => across), 20, 300);
    const ys = scaled(models.map(({ height }) => height), 164, 32);
    const ends = (i, j) => ({ x1: xs[i], y1: ys[i], x2: xs[j], y2: ys[j] });

    function panel(title, kind) {
      const spots = models.map((_, i) => svg("circle", { cx: xs[i], cy: ys[i], r: 3.5, class: "model" }));
      const labels = models.map(({ name, nudge: [right, up] }, i) =>
        svg("text", { x: xs[i] + 1.4 * right, y: ys[i] - 1.4 * up - 4 }, name));
      const proposal = svg("line", { class: "proposal" });
      const cross = svg("path", { class: "refusal", d: "M-6 -6L6 6M-6 6L6 -6" });
      const walker = svg("circle", { class: "walker", r: 9 });
      const drawing = svg("svg", { viewBox: "0 0 320 192" },
        ...links.map(([i, j]) => svg("line", { ...ends(i, j), class: "link" })),
        proposal, ...spots, cross, walker, ...labels);
      const sentence = html("p", { class: kind });
      const move = (node, i) => (node.style.transform = `translate(${xs[i]}px, ${ys[i]}px)`);

      function show(steps) {
        const { path: [from, proposed, at], said } = steps.at(-1);
        fill(proposal, ends(from, proposed), []);
        move(walker, at);
        move(cross, proposed);
        drawing.classList.toggle("refused", at !== proposed);
        spots.forEach((spot, i) => spot.classList.toggle("visited", steps.some(({ path }) => path.at(-1) === i)));
        sentence.textContent = said;
      }
      drawing.ariaHidden = "true";
      const node = html("div", { class: `panel ${kind}` }, html("p", { class: "title" }, title), drawing, sentence);
      return { node, show };
    }
    const panels = [panel(walkers[0], "cold"), panel(walkers[1], "hot")];
    const words = html("div", { class: "panels" }, ...panels.map(({ node }) => node));
    const show = (_, history) => panels.forEach((one, k) => one.show(history.map(({ steps }) => steps[k])));
    return { picture: "", words, show, forward: "Take a step" };
  }

  function play(root) {
    const data = JSON.parse(root.dataset.picture);
    const { frames } = data;
    const view = { vote, walk }[data.view](data);
    const last = frames.length - 1;
    const button = (kind, name, face) => html("button", { type: "button", class: kind, "aria-label": name }, face);
    const back = button("back", "Go back one", "←");
    const forward = html("button", { type: "button", class: "forward" });
    const playing = button("play", "Play", "");
    const slider = html("input", { type: "range", max: last, value: 0, autocomplete: "off", "aria-label": "Frame" });
    const place = html("span", { class: "place" });
    let timer = null;

    function goTo(index) {
      slider.value = index;
      index = slider.valueAsNumber;
      view.show(frames[index], frames.slice(0, index + 1));
      place.textContent = slider.ariaValueText = frames[index].label;
      forward.textContent = index < last ? view.forward : "Start again";
      back.ariaDisabled = index === 0; // A button that is really disabled would lose the keyboard's focus.
      if (index === last) setPlaying(false);
    }
    const advance = () => goTo((slider.valueAsNumber + 1) % frames.length);

    function setPlaying(isOn) {
      clearInterval(timer);
      timer = isOn ? setInterval(advance, PAUSE) : null;
      playing.ariaPressed = isOn;
      if (isOn) advance();
    }
    const byHand = (move) => () => {
      setPlaying(false);
      move();
    };
    back.addEventListener("click", byHand(() => goTo(slider.valueAsNumber - 1)));
    forward.addEventListener("click", byHand(advance));
    slider.addEventListener("input", byHand(() => goTo(slider.valueAsNumber)));
    playing.addEventListener("click", () => setPlaying(timer === null));

    const figure = root.nextElementSibling;
    fill(root, { role: "group", "aria-label": figure.querySelector("img").alt }, [
      view.picture,
      fill(view.words, { "aria-live": "polite", "aria-atomic": "true" }, []),
      html("div", { class: "controls" }, forward, back, playing, html("label", {}, place, slider)),
    ]);
    root.classList.add(data.view);
    setPlaying(false);
    goTo(0);
    figure.prepend(root);
  }

  document.querySelectorAll(".moving[data-picture]").forEach(play);
})();
