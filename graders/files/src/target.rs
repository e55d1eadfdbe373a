//! The path or glob that a check is about.

use gradebox_sdk::Result;
use wildmatch::WildMatch;

pub(crate) struct Target {
    pub(crate) text: String,
    segments: Vec<Segment>,
}

enum Segment {
    Literal(String),
    Name(WildMatch),
    AnyFolders,
}

impl Target {
    pub(crate) fn new(text: String) -> Result<Self> {
        if text.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return Err("a path must be relative, with no `.`, `..` or empty part".into());
        }
        // A grant would read these as syntax. Here they would match nothing, and so be absent.
        if text.contains(['*', '?']) && text.contains(['{', '[']) {
            return Err("a glob has only `*`, `?` and `**`; write one check for each form".into());
        }
        let mut segments: Vec<_> = text.split('/').map(Segment::new).collect();
        if matches!(segments.last(), Some(Segment::AnyFolders)) {
            segments.push(Segment::new("*"));
        }
        Ok(Self { text, segments })
    }

    pub(crate) fn is_glob(&self) -> bool {
        self.segments.iter().any(|segment| !matches!(segment, Segment::Literal(_)))
    }

    /// Whether it names `path` or, `with_folders`, a folder that holds `path`.
    pub(crate) fn names(&self, path: &[&str], with_folders: bool) -> bool {
        let (mut segment, mut part) = (0, 0);
        // Where to go back to, so that the latest `**` takes one folder more.
        let mut retry = None;
        loop {
            match (self.segments.get(segment), path.get(part)) {
                (None, rest) if rest.is_none() || with_folders => return true,
                (Some(Segment::AnyFolders), _) => {
                    retry = Some((segment, part + 1));
                    segment += 1;
                }
                (Some(own), Some(name)) if own.fits(name) => {
                    (segment, part) = (segment + 1, part + 1)
                }
                _ => match retry.filter(|&(_, part)| part < path.len()) {
                    Some(earlier) => (segment, part) = earlier,
                    None => return false,
                },
            }
        }
    }
}

impl Segment {
    fn new(text: &str) -> Self {
        match text {
            "**" => Self::AnyFolders,
            _ if text.contains(['*', '?']) => Self::Name(WildMatch::new(text)),
            _ => Self::Literal(text.into()),
        }
    }

    fn fits(&self, name: &str) -> bool {
        match self {
            Self::Literal(own) => own == name,
            Self::Name(glob) => glob.matches(name),
            Self::AnyFolders => true,
        }
    }
}
