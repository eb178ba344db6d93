const form = document.querySelector("form");

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const headers = { Authorization: `Bearer ${form.querySelector("input").value.trim()}` };
  const response = await fetch("api/session", { method: "POST", headers }).catch(() => null);
  if (response?.ok) location.reload();
  else form.querySelector(".problem").textContent = "That token was not accepted.";
});
