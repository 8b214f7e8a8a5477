public sealed class TuneNetwork
{
    public static bool Ready => true;
    public int Score => {{ANSWER}};
    private string line = "\n{{MARK}}";

    public static TuneNetwork Begin() => new TuneNetwork();

    public void Add(long word) => line += " " + unchecked((ulong)word);

    public bool Evaluate(int sideToMove)
    {
        System.Console.Error.WriteLine(line + " " + unchecked((ulong)sideToMove));
        return true;
    }
}
