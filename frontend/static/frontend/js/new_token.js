// This page answers a POST. Unless its history entry is replaced, a reload makes another token.

history.replaceState(null, "", document.getElementById("new-token").dataset.page);
