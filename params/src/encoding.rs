//! A file's text, and the same bytes again when it is written back.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// A byte-order mark stays in the text. Bytes that are no UTF-8 can only be in an "about" string, and
/// Windows-1252 keeps each of them.
pub(crate) fn decode(bytes: &[u8]) -> (&'static Encoding, String) {
    let unmarked = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    let encoding = Encoding::for_bom(bytes).map_or(unmarked, |(marked, _)| marked);
    (encoding, encoding.decode_without_bom_handling(bytes).0.into_owned())
}

pub(crate) fn encode(encoding: &'static Encoding, text: &str) -> Vec<u8> {
    // The library reads UTF-16, but does not write it.
    match encoding {
        _ if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => encoding.encode(text).0.into_owned(),
    }
}
