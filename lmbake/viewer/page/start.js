// Starts the viewer, or says why it cannot: there may be no WebGL 2, or no way to the CDN.

import("./main.js").catch((error) => {
  document.querySelector("#message").textContent =
    `The viewer needs WebGL 2, and a network unless lmbake came as a wheel. ${error.message}`;
  document.body.ariaBusy = "false";
});
