// Times in the reader's own zone, and the countdown on cards.
const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function showTimes(root) {
  for (const time of root.querySelectorAll("time")) time.textContent = clock.format(new Date(time.dateTime));
  countDown(root);
}

function countDown(root) {
  for (const label of root.querySelectorAll("[data-until]")) {
    const seconds = Math.max(0, Math.round((new Date(label.dataset.until) - Date.now()) / 1000));
    const minutes = Math.floor(seconds / 60);
    label.textContent = minutes < 60
      ? `${minutes}:${String(seconds % 60).padStart(2, "0")} left`
      : minutes >= 72 * 60 ? `${Math.round(minutes / 1440)} days left` : `${Math.floor(minutes / 60)} h ${minutes % 60} min left`;
  }
}

export function keepTimes() {
  showTimes(document);
  setInterval(countDown, 1000, document);
}
