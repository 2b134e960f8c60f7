// Search as you type, the keyboard, and the theme.

import "./actions.js";
import { refresh } from "./live.js";

const TYPING_MILLISECONDS = 80;
const search = document.getElementById("q");
let typing = 0;

document.querySelector("form[data-instant]")?.addEventListener("input", ({ currentTarget: form }) => {
  const fields = [...new FormData(form)].filter(([, value]) => value);
  clearTimeout(typing);
  typing = setTimeout(() => {
    history.replaceState(null, "", `?${new URLSearchParams(fields)}`);
    refresh();
  }, TYPING_MILLISECONDS);
});

document.querySelector(".turns [aria-current]")?.scrollIntoView();

function step(by) {
  const items = [...document.querySelectorAll("[data-item]")];
  items[Math.max(items.indexOf(document.activeElement) + by, 0)]?.focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.closest("dialog")) return;
  if (target.matches("input, textarea, select")) {
    if (key === "ArrowDown" && target.type === "search") step(1);
    else return;
  } else if (key === "/") {
    if (search) search.focus();
    else location.assign("recall");
  } else if (key === "j" || key === "k") {
    step(key === "j" ? 1 : -1);
  } else if (/^[1-7]$/.test(key)) {
    document.querySelector(`[data-key="${key}"]`).click();
  } else {
    return;
  }
  event.preventDefault();
});

document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement.dataset;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = localStorage.theme = isDark ? "light" : "dark";
});
