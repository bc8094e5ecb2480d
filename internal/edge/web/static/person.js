// A tab outlasts a session. What one person has typed or seen in it must not be there for the next.
export const person = document.body.dataset.person;

if (sessionStorage.person !== person) sessionStorage.clear();
sessionStorage.person = person;

// followSession empties the page when its person signs out, or another signs in, in any tab.
export function followSession() {
  addEventListener("storage", async ({ key }) => {
    const isSignedOut = key === null;
    if (isSignedOut || (key === "key" && (await signedIn()) !== person)) startOver();
  });
}

// signedIn returns the id of whoever is signed in now. If the server cannot be reached, nothing has changed.
function signedIn() {
  return fetch("/api/v1/me").then((answer) => answer.json()).then((me) => me.id, () => person);
}

function startOver() {
  sessionStorage.clear(); // with its person gone, the next page also drops what is stored on the way out
  document.body.hidden = true;
  location.reload();
}
