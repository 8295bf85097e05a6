// Spends nine tenths of each request in renderPage, and the rest in checkSession.

function checkSession(seed) {
    for (let turn = 0; turn < 1e6; turn++) seed = (seed * 31 + turn) | 0;
    return seed;
}

function renderPage(seed) {
    for (let turn = 0; turn < 9e6; turn++) seed = (seed * 33 + turn) | 0;
    return seed;
}

function handleRequest(seed) {
    return renderPage(checkSession(seed));
}

// Too few requests for the handler to be optimised, which would inline what it calls.
for (let request = 0; request < 8; request++) handleRequest(request);
