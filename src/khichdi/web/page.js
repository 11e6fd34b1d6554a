const [text, result, problem, status, copy] = ["text", "result", "problem", "status", "copy"].map((id) =>
  document.getElementById(id),
);
const STOPPED = "The server has stopped, or cannot be reached. This page will carry on when it is back.";
const RETRY_MS = 1000, SLOW_MS = 200, WATCH_MS = 100;
let asked, pending; // the latest request's body, and the means to withdraw it

// An empty box shows the sample as its placeholder, so that typing replaces it.
function wanted() {
  const script = document.querySelector("[name=script]:checked").value;
  return JSON.stringify({ texts: [text.value || text.placeholder], script });
}

async function post(route, body, signal) {
  let response, content;
  try {
    response = await fetch(route, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
    content = await response.blob();
  } catch {
    throw Object.assign(new Error(STOPPED), { passing: true });
  }
  if (response.ok) return content;
  // A proxy answers for a stopped server, and not in our JSON.
  const ours = content.type === "application/json";
  const message = ours ? `No analysis: ${JSON.parse(await content.text()).detail}.` : STOPPED;
  throw Object.assign(new Error(message), { passing: !ours || [408, 503].includes(response.status) });
}

function show({ busy = false, html = "", error = "" }) {
  result.ariaBusy = busy;
  if (!busy) {
    result.innerHTML = html; // escaped by the server
    if (problem.textContent !== error) problem.textContent = error;
  }
  status.textContent = html && !text.value ? "A sample. Type to replace it." : "";
  for (const button of document.querySelectorAll("button")) button.disabled = !html;
}

async function analyse() {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  const body = (asked = wanted());
  const current = () => !signal.aborted && body === wanted();
  show({ busy: true });
  const slow = setTimeout(() => current() && (status.textContent = "Working…"), SLOW_MS);
  try {
    const html = await (await post("preview", body, signal)).text();
    if (current()) show({ html });
  } catch (error) {
    if (!current()) return;
    show({ error: error.message });
    if (error.passing) setTimeout(() => current() && analyse(), RETRY_MS);
  } finally {
    clearTimeout(slow);
  }
}

function restart() {
  if (problem.textContent !== STOPPED) problem.textContent = "";
  analyse();
}

function follow() {
  if (wanted() !== asked) restart();
}

async function download({ route, file }) {
  try {
    const href = URL.createObjectURL(await post(route, asked));
    Object.assign(document.createElement("a"), { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    if (error.passing) analyse();
    else problem.textContent = error.message;
  }
}

copy.addEventListener("click", async () => {
  const normalized = document.getElementById("normalized");
  let copied = true;
  try {
    await navigator.clipboard.writeText(normalized.textContent);
  } catch {
    // A page that is served to another machine without TLS has no clipboard.
    getSelection().selectAllChildren(normalized);
    copied = document.execCommand("copy");
  }
  status.textContent = copied ? "Copied." : "Selected. Copy it with your keyboard or menu.";
});
for (const button of document.querySelectorAll("[data-route]")) {
  button.addEventListener("click", () => download(button.dataset));
}
document.addEventListener("keydown", ({ key, target }) => key === "Escape" && target.matches(".k-word") && target.blur());
document.addEventListener("input", restart);
// A browser that restores a closed tab refills the form at a time of its own, and need fire no event.
addEventListener("pageshow", follow);
setInterval(follow, WATCH_MS);
follow();
