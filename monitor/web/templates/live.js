// Keeps a live page current in place, so that the focus and the scroll stay where they are.
"use strict";

const PATIENCE_MS = 30000;
let timer, newest = 0;

function patch(old, fresh) {
  if (old.isEqualNode(fresh) || (old.nodeName === "OUTPUT" && fresh.nodeName === "OUTPUT")) return;
  if (!(old instanceof Element) || old.nodeName !== fresh.nodeName) {
    old.replaceWith(fresh);
    return;
  }
  const names = new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()]);
  names.delete("open"); // Whether a <details> is open is the reader's choice.
  for (const name of names) {
    const value = fresh.getAttribute(name);
    if (value === null) old.removeAttribute(name);
    else if (value !== old.getAttribute(name)) old.setAttribute(name, value);
  }
  const olds = [...old.childNodes], news = [...fresh.childNodes];
  news.forEach((node, at) => (at < olds.length ? patch(olds[at], node) : old.append(node)));
  olds.slice(news.length).forEach((node) => node.remove());
}

// A model's link moves when its standing changes, and the focus goes with it.
function keepingFocus(change) {
  const focused = document.activeElement, { href, textContent } = focused;
  const part = focused.closest("[id]")?.id;
  change();
  if (!href || !part) return;
  const links = [...(document.getElementById(part)?.querySelectorAll("a") ?? [])];
  const alike = links.filter((link) => link.href === href);
  const named = (link) => link.textContent === textContent;
  (alike.find(named) ?? alike[0] ?? links.find(named))?.focus({ preventScroll: true });
}

// Null unless the service itself answered: a proxy may answer in its place.
async function fetchPage(address) {
  try {
    const reply = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    return page.getElementById("unreachable") && page;
  } catch {
    return null;
  }
}

// Returns whether the page at that address is now shown.
async function show(address) {
  const turn = ++newest;
  clearTimeout(timer);
  const page = await fetchPage(address);
  if (turn !== newest) return false;
  if (!page) {
    document.getElementById("unreachable").hidden = false;
  } else if (page.querySelector("style").textContent !== document.querySelector("style").textContent) {
    location.reload(); // The service was upgraded.
  } else {
    document.title = page.title;
    keepingFocus(() => patch(document.body, page.body));
  }
  wait();
  return Boolean(page);
}

function refresh() {
  show(location.href);
}

function wait() {
  timer = setTimeout(refresh, 1000 * document.querySelector("main").dataset.refreshSeconds);
}

async function followInPlace(event) {
  const link = event.target.closest("[data-in-place] a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const { href, hash } = link;
  const top = () => document.querySelector(hash)?.getBoundingClientRect().top ?? 0;
  const before = top();
  if (await show(href)) {
    history.pushState(null, "", href);
    scrollBy(0, top() - before);
  }
}

// The token goes in a header alone, and is never kept.
async function sendNote(event) {
  const form = event.target;
  if (!form.dataset.send) return;
  event.preventDefault();
  const [method, address] = form.dataset.send.split(" ");
  const [token, author] = ["token", "author"].map((id) => document.getElementById(id).value.trim());
  const fields = { ...JSON.parse(form.dataset.keys ?? "{}"), ...Object.fromEntries(new FormData(form)), author };
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${token}` };
  const say = (text) => (document.querySelector("#handle output").textContent = text);
  say("Sending…");
  try {
    const reply = await fetch(address, { method, headers, body: method === "POST" ? JSON.stringify(fields) : null });
    if (reply.status === 401) return say("Not done: the API token is missing or wrong.");
    if (!reply.ok) {
      const { detail } = await reply.json();
      return say(`Not done: ${detail[0].msg ?? detail}.`);
    }
  } catch {
    return say("No answer came. Reload the page to see whether it was done.");
  }
  form.reset();
  await show(location.href);
  say("Done.");
}

addEventListener("DOMContentLoaded", wait);
addEventListener("submit", sendNote);
addEventListener("click", followInPlace);
addEventListener("popstate", refresh);
addEventListener("visibilitychange", () => document.hidden || refresh());
