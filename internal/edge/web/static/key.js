// The half of the browser's credential that other ports of this host do not get. edge/session.go describes both halves.
const stored = (name) => localStorage.getItem(name) ?? "";
const plainFetch = window.fetch;

// It is added here to every request for this server, so that no script and no library has to know of it.
window.fetch = async (address, options = {}) => {
  if (new URL(address, location).origin !== location.origin) return plainFetch(address, options);
  const headers = new Headers(options.headers);
  headers.set("Remit-Key", stored("key"));
  const response = await plainFetch(address, { ...options, headers });
  const key = response.headers.get("Remit-Key");
  if (key === "none") {
    localStorage.clear();
    sessionStorage.clear();
  } else if (key) {
    localStorage.setItem("key", key);
    localStorage.setItem("ticket", response.headers.get("Remit-Ticket"));
  }
  return response;
};

// ticketed returns the address of a download, a picture or the event stream as it works without a header.
export function ticketed(address) {
  const url = new URL(address, location);
  url.searchParams.set("ticket", stored("ticket"));
  return url.href;
}

// ticketLinks gives a link to a file its ticket just before it is followed, saved or opened in another tab.
export function ticketLinks() {
  for (const kind of ["pointerdown", "contextmenu", "click"]) {
    addEventListener(kind, ({ target }) => {
      const link = target.closest?.("a[href]");
      if (link?.origin === location.origin && /^\/(api|files)\//.test(link.pathname)) link.href = ticketed(link.href);
    }, true);
  }
}
