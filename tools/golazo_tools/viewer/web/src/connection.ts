// The WebSocket frame stream. It reconnects whenever the connection closes.

import { type ControlMessage, type ViewerState, decodeMessage } from "./protocol";

const RECONNECT_DELAY_MS = 1000;
let socket: WebSocket | undefined;

/** Returns the control token. It is moved out of the address, so that a copied link does not include it. */
export function getToken(): string {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    sessionStorage.setItem("token", token);
    history.replaceState(null, "", location.pathname + location.search);
  }
  return encodeURIComponent(sessionStorage.getItem("token") ?? "");
}

// Pasting the control address into an open page changes only its fragment. Reconnect to present the token.
addEventListener("hashchange", () => location.hash.includes("token=") && socket?.close());

export function sendControl(control: ControlMessage): void {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(control));
}

export function connectStream(
  onSections: (sections: Partial<ViewerState>) => void,
  onConnectionChange: (isConnected: boolean) => void,
): void {
  socket = new WebSocket(`ws://${location.host}/api/stream?token=${getToken()}`);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => onConnectionChange(true);
  socket.onmessage = (event) => onSections(decodeMessage(event.data));
  socket.onclose = () => {
    onConnectionChange(false);
    setTimeout(() => connectStream(onSections, onConnectionChange), RECONNECT_DELAY_MS);
  };
}
