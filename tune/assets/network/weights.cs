
internal static class TuneWeights
{
    public const bool Ready = {{READY}};
    public const int Width = {{WIDTH}};
    public const int Scale = {{SCALE}};

    public static readonly short[] All =
    {
{{ROWS}}
    };
}
