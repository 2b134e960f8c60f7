// Keeps the page current: the server draws it again, and the regions that differ are swapped in.

const POLL_MILLISECONDS = 1000;
// Times such as "5 minutes ago" age even when nothing happens.
const STALE_MILLISECONDS = 60_000;
const FOCUSABLE = "a, button, summary";

const offline = document.getElementById("offline");
const drawn = new Map([...document.querySelectorAll("[data-live]")].map((r) => [r.id, r.innerHTML]));
let latest = 0;
let drawnAt = Date.now();
let isLoading = false;

export async function refresh() {
  const turn = ++latest;
  const html = await get(location.href);
  if (html === null || turn !== latest) return;
  const page = new DOMParser().parseFromString(html, "text/html");
  const swapped = [...page.querySelectorAll("[data-live]")].map(swap);
  if (swapped.every(Boolean)) document.body.dataset.version = page.body.dataset.version;
  drawnAt = Date.now();
}

// False if the region holds something that the person has typed, and so has to wait.
function swap(fresh) {
  const region = document.getElementById(fresh.id);
  if (!region || drawn.get(fresh.id) === fresh.innerHTML) return true;
  const fields = [...region.querySelectorAll("details[open] :is(input, textarea)")];
  if (fields.some((f) => f === document.activeElement || f.value !== f.defaultValue)) return false;
  const opened = [...region.querySelectorAll("details[open]")].map((details) => details.id);
  const focused = [...region.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  drawn.set(fresh.id, fresh.innerHTML);
  const wasButton = document.activeElement.matches("button") && document.activeElement.outerHTML;
  region.replaceChildren(...fresh.childNodes);
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  const heir = region.querySelectorAll(FOCUSABLE)[focused];
  // A key that was meant for one button must not press another that has taken its place.
  if (heir && (!heir.matches("button") || heir.outerHTML === wasButton)) heir.focus({ preventScroll: true });
  return true;
}

async function get(address) {
  try {
    const response = await fetch(address);
    offline.textContent = "You are signed out. Run hive-brain ui to sign in again.";
    offline.hidden = response.status !== 401;
    return offline.hidden ? await response.text() : null;
  } catch {
    offline.textContent = "The daemon does not answer. This page goes on once hive-brain start has run.";
    offline.hidden = false;
    return null;
  }
}

setInterval(async () => {
  if (document.hidden || isLoading) return;
  isLoading = true;
  const version = await get("version");
  const isStale = Date.now() - drawnAt > STALE_MILLISECONDS;
  if (version !== null && (isStale || version !== document.body.dataset.version)) await refresh();
  isLoading = false;
}, POLL_MILLISECONDS);
