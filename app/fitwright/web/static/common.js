// What every page uses. Text from users only ever enters the page as text nodes.

export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter((child) => child != null));
  return element;
}
export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A table from its headings and rows of cells. Columns after the first `texts` hold numbers. */
export function table(headings, rows, texts = 1) {
  const kind = (column) => (column < texts ? {} : { class: "n" });
  const head = html("tr", {}, headings.map((heading, column) => html("th", { scope: "col", ...kind(column) }, heading)));
  const body = rows.map((row) => html("tr", {}, row.map((cell, column) => html("td", kind(column), cell))));
  return html("div", { class: "scroll", tabindex: 0 }, html("table", {}, html("thead", {}, head), html("tbody", {}, body)));
}

export const notes = (sentences, kind = "warn") => sentences.map((text) => html("p", { class: `message ${kind}` }, text));

export function number(value, digits = 4) {
  if (typeof value !== "number") return value ?? "–";
  const rounded = Number(value.toPrecision(digits));
  return rounded !== 0 && (Math.abs(rounded) < 1e-4 || Math.abs(rounded) >= 1e6) ? rounded.toExponential() : String(rounded);
}

/** A prediction and its interval as text, with as many decimals as the interval's width warrants. */
export function bounded({ value, lower, upper }) {
  if (value === null) return { value: "–", interval: "not reached" };
  const size = (amount) => Math.floor(Math.log10(Math.abs(amount)));
  const decimals = Math.max(0, 1 - size((upper - lower) / 2), value ? 2 - size(value) : 0);
  const text = (amount) => (decimals > 7 || Math.abs(upper) >= 1e7 ? number(amount) : amount.toFixed(decimals));
  return { value: text(value), interval: `${text(lower)} to ${text(upper)}` };
}

/** A field's number, or undefined if it is empty or switched off. */
export const numberIn = (field) => (field.value === "" || field.disabled ? undefined : Number(field.value));

/** The response, or an error whose message is the server's reason. */
export async function send(method, path, body, headers = {}) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const request = new Request(path, {
    method,
    body: isJson ? JSON.stringify(body) : body,
    headers: { "X-Requested-With": "fitwright", ...(isJson && { "Content-Type": "application/json" }), ...headers },
  });
  const response = await fetch(request).catch(() => {
    throw new Error("The server cannot be reached. Check the connection, and try again.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw Object.assign(new Error(problem.detail ?? `The server answered ${response.status}.`), { status: response.status });
}
export const call = async (...request) => (await send(...request)).json();

/** Runs `work` once at a time, and puts its failure in the alert nearest to `element`. */
export async function attempt(element, work) {
  if (element.getAttribute("aria-busy") === "true") return;
  let around = element;
  while (!one("[role=alert]", around)) around = around.parentElement;
  const alert = one("[role=alert]", around);
  alert.textContent = "";
  element.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    alert.textContent = error.message;
    alert.scrollIntoView({ block: "nearest" });
  } finally {
    element.removeAttribute("aria-busy");
  }
}

export function onSubmit(form, work) {
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(form, () => work(event.submitter));
  });
}

export const onClick = (button, work) => button?.addEventListener("click", () => attempt(button, work));

/** Hands a reply that is a file to the browser's downloads. */
export async function save(response) {
  const name = /filename="([^"]+)"/.exec(response.headers.get("content-disposition"))[1];
  html("a", { href: URL.createObjectURL(await response.blob()), download: name }).click();
}

/** The job, once it has ended. `watch` sees it on the way. */
export async function ended(id, watch = () => {}) {
  for (;;) {
    const job = await call("GET", `/api/v1/jobs/${id}`);
    watch(job);
    if (!["queued", "running"].includes(job.status)) return job;
    await new Promise((resume) => setTimeout(resume, 500));
  }
}

one("#sign-out")?.addEventListener("click", async () => {
  await send("POST", "/sign-out");
  location.assign("/");
});

// The file field covers the drop zone, so the browser itself takes what is dropped.
for (const zone of all(".drop")) {
  zone.addEventListener("click", () => (one("input", zone).value = "")); // or a mended file of the same name is no change
  zone.addEventListener("dragenter", () => zone.classList.add("over"));
  for (const name of ["dragleave", "drop"]) zone.addEventListener(name, () => zone.classList.remove("over"));
}
