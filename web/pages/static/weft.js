// Keeps a page up to date.
"use strict";

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
}

const clock = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });

function localizeTimes(within) {
  for (const time of within.querySelectorAll("time")) time.textContent = clock.format(new Date(time.dateTime));
}

// patch makes a node's children like those of fresh. It keeps the nodes that it
// can, and with them the focus, the selection, scrolling and what was typed.
function patch(node, fresh) {
  const wantedIDs = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...node.children]) if (child.id && !wantedIDs.has(child.id)) child.remove();

  let old = node.firstChild;
  for (const wanted of [...fresh.childNodes]) {
    if (wanted.id) {
      const match = [...node.children].find((child) => child.id === wanted.id);
      while (match && old !== match && !old.id) {
        old = old.nextSibling;
        old.previousSibling.remove();
      }
    }
    if (old?.nodeName !== wanted.nodeName || old.id !== wanted.id) {
      node.insertBefore(wanted, old);
      continue;
    }
    if (!old.isEqualNode(wanted)) patchNode(old, wanted);
    old = old.nextSibling;
  }
  while (old) {
    const next = old.nextSibling;
    old.remove();
    old = next;
  }
}

function patchNode(old, wanted) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    // Appending keeps a selection in a growing log.
    if (wanted.data.startsWith(old.data)) old.appendData(wanted.data.slice(old.length));
    else old.data = wanted.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (name !== "open" && !wanted.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  patch(old, wanted);
}

// keepingLogAtEnd follows the log, unless its reader has scrolled back.
function keepingLogAtEnd(change) {
  const before = document.querySelector(".log");
  const atEnd = !before || before.scrollHeight - before.scrollTop - before.clientHeight < 8;
  change();
  if (atEnd) scrollLogToEnd();
}

function scrollLogToEnd() {
  const log = document.querySelector(".log");
  if (log) log.scrollTop = log.scrollHeight;
}

function follow(main) {
  const status = document.getElementById("connection");
  let source, retry, final;

  function disconnect() {
    source?.close();
    clearTimeout(retry);
  }

  function connect() {
    disconnect();
    // A browser allows only six connections to a server, so hidden tabs hold none.
    if (final || document.hidden) return;
    source = new EventSource(inSession(here()));
    source.onmessage = (event) => {
      status.textContent = "";
      const fresh = document.createElement("template");
      fresh.innerHTML = JSON.parse(event.data);
      localizeTimes(fresh.content);
      keepingLogAtEnd(() => patch(main, fresh.content));
    };
    source.addEventListener("final", () => {
      final = true;
      disconnect();
    });
    let opened = false;
    source.onopen = () => (opened = true);
    source.onerror = async () => {
      // The server ends every stream after a while.
      if (opened) return connect();
      disconnect();
      status.textContent = "Reconnecting…";
      const answer = await fetch(inSession(here()), { method: "HEAD" }).catch(() => null);
      if (answer && (answer.redirected || (answer.status >= 400 && answer.status < 500))) location.reload();
      else retry = setTimeout(connect, 1000);
    };
  }

  document.addEventListener("visibilitychange", connect);
  connect();
}

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("DOMContentLoaded", () => {
  const main = document.querySelector("main");
  document.getElementById("theme").addEventListener("click", switchTheme);
  localizeTimes(main);
  scrollLogToEnd();
  if (main.hasAttribute("data-live")) follow(main);
});
