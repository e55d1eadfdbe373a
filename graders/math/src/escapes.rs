//! Undoes JSON's escapes, which models often get wrong around LaTeX.

/// `text` without JSON escapes. A lone backslash, as in `\frac`, shows that it never had any.
pub(crate) fn unescape(text: &str) -> String {
    decode(text).unwrap_or_else(|| text.to_owned())
}

fn decode(text: &str) -> Option<String> {
    let mut decoded = String::new();
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        decoded.push_str(plain);
        let (code, after) = escape.split_at_checked(1)?;
        rest = after;
        decoded.push(match code {
            "\\" | "\"" | "/" => code.chars().next()?,
            "n" if !after.starts_with(|c: char| c.is_ascii_lowercase()) => ' ',
            "u" => {
                let (digits, after) = after.split_at_checked(4)?;
                rest = after;
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
            }
            _ => return None,
        });
    }
    Some(decoded + rest)
}
