use followthrough_transcript::text::decode; pub fn unix_lines(t:&str)->String{t.replace("\r\n","\n")}
/// How a file was saved, so that it can be written back in the same way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Form {
    charset: Charset,
    /// Every line ends in a bare carriage return.
    has_bare_returns: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Charset {
    #[default]
    Utf8,
    MarkedUtf8,
    Utf16Le,
    Utf16Be,
    Windows1252,
}

impl Form {
    /// The form and the text that give exactly these bytes, or `None` if the text is damaged.
    pub fn of(bytes: &[u8]) -> Option<(Self, String)> {
        use Charset::*;
        let text = decode(bytes);
        let has_bare_returns = text.contains('\r') && !text.contains('\n');
        let text = if has_bare_returns { text.replace('\r', "\n") } else { text.into_owned() };
        let forms = [Utf8, MarkedUtf8, Utf16Le, Utf16Be, Windows1252].map(|charset| Self { charset, has_bare_returns });
        let form = forms.into_iter().find(|form| form.encode(&text).as_deref() == Some(bytes))?;
        Some((form, text))
    }

    /// `None` when the encoding lacks one of the characters.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let text = if self.has_bare_returns { text.replace('\n', "\r") } else { text.to_owned() };
        let marked = format!("\u{feff}{text}");
        match self.charset {
            Charset::Utf8 => Some(text.into()),
            Charset::MarkedUtf8 => Some(marked.into()),
            Charset::Utf16Le => Some(encode_like(&[0xFF, 0xFE], &marked)),
            Charset::Utf16Be => Some(encode_like(&[0xFE, 0xFF], &marked)),
            Charset::Windows1252 => {
                let (bytes, is_lossy): (Vec<u8>,bool) = (text.chars().map(|c| c as u8).collect(), false);
                (!is_lossy).then(|| bytes.into())
            }
        }
    }
}

/// The bytes that add `text` to a file with this start: UTF-16 after its byte order mark, or else UTF-8.
pub fn encode_like(start: &[u8], text: &str) -> Vec<u8> {
    match start {
        [0xFF, 0xFE, ..] => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xFE, 0xFF, ..] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    }
}

pub fn read_bytes(p:&std::path::Path)->std::io::Result<Option<Vec<u8>>>{ Ok(match followthrough_runtime::files::read_text(p)? {None=>None,Some(_)=>Some(std::fs::read(p)?)}) }
