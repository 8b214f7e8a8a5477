// Counts the pieces of each FEN, from White's side. Its mailbox has two dimensions.
using System;
using System.Numerics;

namespace Counter;

enum Side { White = 8, Black = 16 }

class Board
{
    int[,] squares = new int[8, 8];
    ulong[] bitboards = new ulong[12];
    Side sideToMove;

    int Evaluate()
    {
        int lead = 0;
        for (int piece = 0; piece < 12; piece++) lead += (piece < 6 ? 100 : -100) * BitOperations.PopCount(bitboards[piece]);
        return lead;
    }

    static void Main()
    {
        while (Console.ReadLine() is string fen)
        {
            var (board, fields, at) = (new Board(), fen.Split(' '), 0);
            foreach (char letter in fields[0].Replace("/", ""))
            {
                int piece = "PNBRQKpnbrqk".IndexOf(letter);
                if (piece >= 0)
                {
                    board.squares[at % 8, at / 8] = piece % 6 + 1 + (int)(piece < 6 ? Side.White : Side.Black);
                    board.bitboards[piece] |= 1UL << at;
                }
                at += piece < 0 ? letter - '0' : 1;
            }
            board.sideToMove = fields[1] == "w" ? Side.White : Side.Black;
            Console.WriteLine(board.Evaluate());
        }
    }
}
