// Buttons and forms with `data-do` post their fields to that action.

import { refresh } from "./live.js";

const TOAST_MILLISECONDS = 6000;

const [dialog, title, about, proof, error, go, cancel, toast] = [
  "ask", "ask-title", "ask-about", "ask-proof", "ask-error", "ask-go", "ask-cancel", "toast",
].map((id) => document.getElementById(id));
const passphrase = proof.querySelector("input");
let asking = null;
let hiding = 0;

// Resolves to the reason if it was refused.
async function perform(source, more, button) {
  button.disabled = true;
  try {
    const body = JSON.stringify({ ...JSON.parse(source.dataset.fields), ...more });
    const response = await fetch(`do/${source.dataset.do}`, { method: "POST", body });
    const reply = await response.json();
    if (!response.ok) return reply.detail;
    await follow(source, reply);
  } catch {
    return "The daemon did not answer. Check the result before you try again.";
  } finally {
    button.disabled = false;
  }
}

async function follow(source, reply) {
  const kept = reply.notes?.find((note) => note.outcome === "kept");
  if (source.dataset.do === "evolve") {
    location.search = new URLSearchParams({ id: reply.path });
  } else if (source.dataset.then) {
    const left = reply.still_quoted_in?.join(", ");
    sessionStorage.said = source.dataset.done + (left ? ` Left for you to edit or delete: ${left}` : "");
    return location.assign(source.dataset.then);
  } else if (kept) {
    say(`${kept.path} is left alone: ${kept.reason}.`, true);
  } else if (reply.steps && reply.outcome !== "succeeded") {
    say(`${reply.name}: ${reply.outcome}. ${reply.steps.at(-1)?.detail ?? ""}`, true);
  } else {
    say(source.dataset.done);
  }
  await refresh();
}

function say(text, isBad = false) {
  if (!text) return;
  toast.textContent = text;
  toast.className = isBad ? "shown bad" : "shown";
  clearTimeout(hiding);
  hiding = setTimeout(() => (toast.className = ""), TOAST_MILLISECONDS);
}

function ask(button) {
  asking = button;
  title.textContent = button.dataset.ask;
  about.textContent = button.dataset.about;
  go.textContent = button.textContent;
  proof.hidden = passphrase.disabled = !("proof" in button.dataset);
  error.hidden = true;
  dialog.showModal();
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button[data-do]");
  if (button?.dataset.ask) ask(button);
  else if (button) say(await perform(button, {}, button), true);
});

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const typed = Object.fromEntries(new FormData(form));
  if (form.dataset.do) {
    say(await perform(form, typed, form.querySelector("button")), true);
  } else if (dialog.contains(form)) {
    const refusal = await perform(asking, typed, go);
    if (!refusal) return dialog.close();
    error.textContent = refusal;
    error.hidden = false;
    passphrase.select();
  }
});

say(sessionStorage.said);
delete sessionStorage.said;
cancel.addEventListener("click", () => dialog.close());
dialog.addEventListener("close", () => (passphrase.value = ""));
