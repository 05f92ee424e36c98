import { all, onClick, one, send } from "./common.js";

function showServingVersion() {
  history.replaceState(null, "", `${location.pathname}#versions`);
  location.reload();
}

/** Changing what callers must send needs a second, informed yes. */
async function changeServing(method, url, request) {
  try {
    await send(method, url, request);
  } catch (error) {
    if (error.status !== 409 || !error.message.includes("force")) throw error;
    if (!confirm(`${error.message}\n\nHave the callers been updated?`)) return;
    await send(method, url, { ...request, force: true });
  }
  showServingVersion();
}

for (const button of all("[data-promote]")) {
  const version = Number(button.dataset.promote);
  onClick(button, () => confirm(`Serve version ${version} to every caller?`) && changeServing("PUT", button.dataset.url, { version }));
}

const rollBack = one("#roll-back");
onClick(rollBack, () => confirm("Serve the previous version to every caller?") && changeServing("POST", rollBack.dataset.url, {}));
