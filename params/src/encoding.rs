//! The encodings that editors save in. A file is written back in the one it came in.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
    Latin1,
}

impl Encoding {
    /// A byte-order mark stays in the text, so that it is written again.
    pub(crate) fn decode(bytes: &[u8]) -> (Self, String) {
        let utf16 = |unit: fn([u8; 2]) -> u16| {
            let units: Vec<u16> = bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
            String::from_utf16_lossy(&units)
        };
        match (bytes, str::from_utf8(bytes)) {
            ([0xff, 0xfe, ..] | [1..=255, 0, ..], _) => (Self::Utf16Le, utf16(u16::from_le_bytes)),
            ([0xfe, 0xff, ..] | [0, 1..=255, ..], _) => (Self::Utf16Be, utf16(u16::from_be_bytes)),
            (_, Ok(text)) => (Self::Utf8, text.to_owned()),
            (_, Err(_)) => (Self::Latin1, bytes.iter().map(|&byte| char::from(byte)).collect()),
        }
    }

    pub(crate) fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 => text.as_bytes().to_vec(),
            Self::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Latin1 => text.chars().map(|letter| u8::try_from(letter).unwrap_or(b'?')).collect(),
        }
    }
}
