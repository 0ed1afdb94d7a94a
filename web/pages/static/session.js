// Keeps a browser in its session, whose cookie is sent only to addresses under
// the path in localStorage.session. The address bar shows them without it.
"use strict";

const inSession = (address) => (localStorage.session ?? "") + address;
const here = () => location.pathname + location.search;
const linkedToken = () => location.pathname === "/signin" && new URLSearchParams(location.hash.slice(1)).get("token");

{
  const came = /^\/session\/[0-9a-f]{32}(?=\/)/.exec(location.pathname);
  const next = new URLSearchParams(location.search).get("next");
  if (came) {
    history.replaceState(null, "", here().slice(came[0].length) + location.hash);
  } else if (location.pathname === "/signin" && next && localStorage.session && !linkedToken()) {
    // A plain address, such as a bookmark's, came without the cookie.
    document.documentElement.hidden = true;
    location.replace(inSession(next) + location.hash);
  }
}

// leadIntoSession changes an address only while the browser acts on it, so one that is copied stays plain.
function leadIntoSession(element, attribute) {
  const given = element.getAttribute(attribute) ?? location.pathname;
  const address = new URL(given, location.href);
  if (given.startsWith("#") || address.origin !== location.origin || address.pathname.startsWith("/session/")) return;
  element.setAttribute(attribute, inSession(address.pathname + address.search + address.hash));
  setTimeout(() => element.setAttribute(attribute, given));
}

for (const type of ["click", "auxclick"]) {
  document.addEventListener(type, (event) => {
    const link = event.target.closest("a[href]");
    if (link && event.button < 2) leadIntoSession(link, "href");
  });
}

document.addEventListener("submit", ({ target: form }) => {
  if (form.id === "signin") {
    const bytes = [...crypto.getRandomValues(new Uint8Array(16))];
    localStorage.session = "/session/" + bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
  }
  leadIntoSession(form, "action");
});

// The link that `weft up` prints holds a token in its fragment. The answer names its user, and asks.
function offerLinkedToken() {
  const form = document.getElementById("signin");
  if (!form || !linkedToken()) return;
  form.elements.token.value = linkedToken();
  form.elements.linked.value = "yes";
  history.replaceState(null, "", location.pathname);
  form.submit();
}

window.addEventListener("hashchange", offerLinkedToken);
document.addEventListener("DOMContentLoaded", offerLinkedToken);
