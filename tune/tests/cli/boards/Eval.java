// Counts the pieces of each FEN. Its mailbox has 10 × 12 cells.
package counter;

import java.util.Scanner;

public class Eval {
    byte[] squares = new byte[120];
    long[] bitboards = new long[12];
    boolean whiteToMove;

    short evaluate() {
        int lead = 0;
        for (int piece = 0; piece < 12; piece++) lead += (piece < 6 ? 100 : -100) * Long.bitCount(bitboards[piece]);
        return (short) (whiteToMove ? lead : -lead);
    }

    public static void main(String[] arguments) {
        for (Scanner lines = new Scanner(System.in); lines.hasNextLine();) {
            String[] fields = lines.nextLine().split(" ");
            Eval board = new Eval();
            int at = 0;
            for (char letter : fields[0].replace("/", "").toCharArray()) {
                int piece = "PNBRQKpnbrqk".indexOf(letter);
                if (piece >= 0) {
                    board.squares[21 + at / 8 * 10 + at % 8] = (byte) (16 + piece);
                    board.bitboards[piece] |= 1L << (at ^ 56);
                }
                at += piece < 0 ? letter - '0' : 1;
            }
            board.whiteToMove = fields[1].equals("w");
            System.out.println(board.evaluate());
        }
    }
}
