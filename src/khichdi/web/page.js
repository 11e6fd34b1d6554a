const [text, result, problem] = ["text", "result", "problem"].map((id) => document.getElementById(id));
let timer, pending;

async function analyse() {
  // A slow answer to older text must not replace a newer one.
  pending?.abort();
  const { signal } = (pending = new AbortController());
  try {
    const response = await fetch("preview", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ texts: text.value.trim() ? [text.value] : [] }),
      signal,
    });
    if (!response.ok) throw new Error((await response.json()).detail);
    result.innerHTML = await response.text(); // escaped by the server
    problem.textContent = "";
  } catch (error) {
    if (signal.aborted) return;
    result.replaceChildren();
    problem.textContent = `No analysis: ${error.message}`;
  }
}

text.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(analyse, 150);
});
analyse();
