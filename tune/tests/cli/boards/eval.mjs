// Counts the pieces of each FEN. Its mailbox is 0x88.
import { createInterface } from "node:readline";

let squares, bitboards, turn;

function evaluate() {
  const lead = squares.reduce((sum, piece) => sum + 100 * Math.sign(piece), 0);
  return turn === "w" ? lead : -lead;
}

for await (const fen of createInterface({ input: process.stdin })) {
  const fields = fen.split(" ");
  let at = 0;
  [squares, bitboards, turn] = [new Array(128).fill(0), new Array(12).fill(0n), fields[1]];
  for (const letter of fields[0].replaceAll("/", "")) {
    const piece = "PNBRQKpnbrqk".indexOf(letter);
    if (piece >= 0) {
      squares[16 * (at >> 3) + (at & 7)] = piece < 6 ? piece + 1 : 5 - piece;
      bitboards[piece] |= 1n << BigInt(at);
    }
    at += piece < 0 ? Number(letter) : 1;
  }
  console.log(String(evaluate()));
}
