//! As much of RFC 3986 as references between schemas need.

/// Splits off the fragment, which is empty if there is none.
pub(super) fn split_fragment(uri: &str) -> (&str, &str) {
    uri.split_once('#').unwrap_or((uri, ""))
}

/// What `reference` means in a document at `base`. Neither has a fragment.
pub(super) fn resolve(base: &str, reference: &str) -> String {
    if reference.is_empty() {
        return base.into();
    }
    if !scheme(reference).is_empty() {
        return reference.into();
    }
    if reference.starts_with("//") {
        return [scheme(base), reference].concat();
    }
    let base = base.split_once('?').map_or(base, |(before, _)| before);
    let after_scheme = &base[scheme(base).len()..];
    let path = match after_scheme.strip_prefix("//") {
        Some(rest) => rest.find('/').map_or("", |at| &rest[at..]),
        None => after_scheme,
    };
    let origin = &base[..base.len() - path.len()];
    let folder = match path.rfind('/') {
        _ if reference.starts_with('?') => path,
        _ if reference.starts_with('/') => "",
        Some(at) => &path[..=at],
        None if after_scheme.starts_with("//") => "/",
        None => "",
    };
    [origin, &without_dots(&[folder, reference].concat())].concat()
}

/// `fragment` with its `%XX` escapes undone.
pub(super) fn decode(fragment: &str) -> Option<String> {
    let mut pieces = fragment.split('%');
    let mut bytes = Vec::from(pieces.next()?);
    for piece in pieces {
        let (hex, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(hex, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok()
}

/// The scheme with its colon, or nothing.
fn scheme(uri: &str) -> &str {
    uri.find([':', '/', '?']).map(|at| &uri[..=at]).filter(|s| s.ends_with(':')).unwrap_or("")
}

fn without_dots(path: &str) -> String {
    let mut kept = Vec::new();
    for segment in path.split('/') {
        match segment {
            "." => {}
            ".." => _ = kept.pop_if(|last: &mut &str| !last.is_empty()),
            _ => kept.push(segment),
        }
    }
    kept.join("/")
}
