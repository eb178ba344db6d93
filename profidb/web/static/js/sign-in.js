const form = document.querySelector("form");

async function problemWith(token) {
  if (!/^[!-~]+$/.test(token)) return "That token was not accepted."; // no header could carry it
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch("api/session", { method: "POST", headers }).catch(() => null);
  if (!response) return "The server cannot be reached. Check that profidb serve is still running.";
  if (response.status === 401) return "That token was not accepted.";
  return response.ok ? "" : `The server is not working: it answered with status ${response.status}.`;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const problem = await problemWith(form.querySelector("input").value.trim());
  form.querySelector(".problem").textContent = problem;
  if (!problem) location.reload();
});
