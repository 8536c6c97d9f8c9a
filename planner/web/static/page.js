// Every page works without this. It adds live progress, and keeps what was typed from being lost.
const offline = document.getElementById("offline");
let isUnsaved = document.querySelector('[data-guard="unsaved"]') !== null;

async function ask(address) {
  try {
    const answer = await fetch(address, { signal: AbortSignal.timeout(20000) });
    offline.hidden = true;
    return answer;
  } catch {
    offline.hidden = false;
    return null;
  }
}

// The server says each message once, and a job may end before it is read.
function reloadWithMessages() {
  const said = [...document.querySelectorAll("[data-said]")];
  sessionStorage.setItem("said", said.map((message) => message.outerHTML).join(""));
  location.reload();
}
document.getElementById("main").insertAdjacentHTML("afterbegin", sessionStorage.getItem("said") ?? "");
sessionStorage.removeItem("said");

let isBusy = false;
async function watch(element) {
  const answer = await ask(element.dataset.watch);
  const status = answer?.ok ? await answer.json().catch(() => null) : null;
  if (answer && status?.state !== "running") {
    // A reload would clear what is being ticked or typed.
    if (!isBusy) return reloadWithMessages();
    const link = Object.assign(document.createElement("a"), { href: location.pathname, textContent: "Finished: show it" });
    return element.replaceChildren(link);
  }
  const progress = element.querySelector("[data-progress]");
  if (progress && status && progress.textContent !== status.progress) progress.textContent = status.progress;
  setTimeout(watch, 700, element);
}
document.querySelectorAll("[data-watch]").forEach(watch);

document.addEventListener("input", (event) => {
  isBusy = true;
  isUnsaved ||= event.target.name !== "" && event.target.closest("[data-guard]") !== null;
});
document.querySelector("[data-leaves]")?.addEventListener("click", () => (isUnsaved = false));
addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());

// A form that is sent while the server is away would give way to the browser's error page.
let cleared = null;
let isAsking = false;
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (cleared === form) return;
  event.preventDefault();
  if (isAsking || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  isAsking = true;
  if (await ask("/alive")) {
    [cleared, isUnsaved, isBusy] = [form, false, true];
    form.requestSubmit(event.submitter);
    cleared = null;
    // A second click must not start a second job.
    setTimeout(() => (isAsking = false), 2000);
  } else {
    isAsking = false;
  }
});

for (const button of document.querySelectorAll("[data-add-row]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const rows = button.parentElement.querySelectorAll(".cells");
    const row = rows[rows.length - 1].cloneNode(true);
    for (const input of row.querySelectorAll("[name]")) {
      input.name = input.name.replace(/\.\d+\./, `.${rows.length}.`);
      input.value = "";
    }
    button.before(row);
    row.querySelector("[name]").focus();
  });
}

const finder = document.querySelector("[data-find]");
if (finder) {
  finder.closest("div").hidden = false;
  finder.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  finder.addEventListener("input", () => {
    const words = finder.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const field of document.querySelectorAll("form .field")) {
      const about = `${field.id} ${field.querySelector("label, legend").firstChild.textContent} ${field.querySelector("small").textContent}`;
      field.hidden = !words.every((word) => about.toLowerCase().includes(word));
    }
    for (const section of document.querySelectorAll("form details")) {
      section.hidden = !section.querySelector(".field:not([hidden])");
      section.open = words.length > 0;
    }
    for (const section of document.querySelectorAll("form section.fields")) {
      section.hidden = !section.querySelector(".field:not([hidden])");
    }
    document.getElementById("other-settings").hidden = !document.querySelector("details .field:not([hidden])");
    document.querySelector("[data-none-found]").hidden = document.querySelector("form .field:not([hidden])") !== null;
  });
}

// A network that is given a setting is wanted, until it is unticked.
for (const network of document.querySelectorAll(".network")) {
  network.querySelector("details").addEventListener("input", () => (network.querySelector("[name=networks]").checked = true));
}

// A link to a setting puts the cursor in it.
function focusTarget() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1))) ?? null;
  const within = target ?? document.querySelector(`[id^="${CSS.escape(location.hash.slice(1))}."]`);
  if (location.hash.length > 1 && within?.id !== "main") within?.querySelector("input, select, textarea")?.focus();
}
addEventListener("load", focusTarget);
addEventListener("hashchange", focusTarget);
