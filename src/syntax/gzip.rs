//! Bounded gzip, read as Python reads it.

use std::io::{self, Read, Write};

use flate2::bufread::GzDecoder;

/// The largest document that is unpacked to be judged.
pub const MAX_DOCUMENT: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnpackError {
    Cut,
    Corrupt,
    /// Beyond our bounds, which says nothing about the data.
    TooLarge,
}

pub fn unpack(bytes: &[u8], budget: &mut usize) -> Result<Vec<u8>, UnpackError> {
    let mut unpacked = Vec::new();
    let limit = MAX_DOCUMENT.min(*budget);
    let mut allowed = limit;
    let outcome = unpack_into(bytes, &mut allowed, &mut unpacked);
    // It is read again, several times, after this.
    *budget = budget.saturating_sub(2 * (limit - allowed));
    outcome.map(|()| unpacked)
}

/// Several members may follow each other, with zeros between them.
pub fn unpack_into(
    mut bytes: &[u8],
    budget: &mut usize,
    out: &mut impl Write,
) -> Result<(), UnpackError> {
    while !bytes.is_empty() {
        if !bytes.starts_with(&[0x1F, 0x8B]) && bytes != [0x1F] {
            return Err(UnpackError::Corrupt);
        }
        // Setting up a decoder is work too, and an empty member yields no bytes to count.
        *budget = budget.saturating_sub(1024);
        if *budget == 0 {
            return Err(UnpackError::TooLarge);
        }
        let mut member = GzDecoder::new(&mut bytes).take(*budget as u64 + 1);
        let copied = io::copy(&mut member, out);
        let length = *budget + 1 - member.limit() as usize;
        let fits = length <= *budget;
        *budget = budget.saturating_sub(length);
        match copied {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                return Err(UnpackError::Cut);
            }
            Err(_) => return Err(UnpackError::Corrupt),
            Ok(_) if !fits => return Err(UnpackError::TooLarge),
            Ok(_) => bytes = &bytes[bytes.iter().take_while(|&&byte| byte == 0).count()..],
        }
    }
    Ok(())
}
