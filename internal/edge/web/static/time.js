// Times in the reader's own zone, and the countdown on cards.
const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function showTimes(root) {
  for (const time of root.querySelectorAll("time")) time.textContent = clock.format(new Date(time.dateTime));
  countDown(root);
}

function countDown(root) {
  for (const label of root.querySelectorAll("[data-until]")) {
    const seconds = Math.max(0, Math.round((new Date(label.dataset.until) - Date.now()) / 1000));
    label.textContent = `${duration(seconds)} left`;
  }
}

function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}:${String(seconds % 60).padStart(2, "0")}`;
  if (minutes < 72 * 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${Math.round(minutes / 1440)} days`;
}

export function keepTimes() {
  showTimes(document);
  setInterval(countDown, 1000, document);
}
