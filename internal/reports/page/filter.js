const form = document.getElementById("filter");
const cases = [...document.querySelectorAll(".case")];
function filter() {
  const words = document.getElementById("words").value.toLowerCase().split(" ");
  const outcomes = [...form.querySelectorAll(":checked")].map(box => box.value);
  for (const item of cases) {
    const text = (item.firstElementChild.textContent + " " + item.dataset.tags).toLowerCase();
    item.hidden = !outcomes.includes(item.dataset.outcome) || !words.every(word => text.includes(word));
  }
  document.getElementById("shown").value = cases.filter(item => !item.hidden).length + " of " + cases.length + " shown";
}
form.addEventListener("input", filter);
form.addEventListener("submit", event => event.preventDefault());
filter();
