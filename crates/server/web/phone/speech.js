// Reading aloud, where the browser can.

export const canSpeak = "speechSynthesis" in window;

/** Says this after whatever is being said. @param {string} text @param {string} lang */
export function speak(text, lang) {
  if (canSpeak) speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { lang }));
}

/** Stops speaking, and tells whether anything was being said. */
export function hush() {
  const wasSpeaking = canSpeak && speechSynthesis.speaking;
  if (wasSpeaking) speechSynthesis.cancel();
  return wasSpeaking;
}
