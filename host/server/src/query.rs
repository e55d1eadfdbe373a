//! Finds the model's own words in text that a trainer has decoded from tokens.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

/// How many characters of a prompt must match, if all of it does not.
const LEAST_MATCH: usize = 16;

/// Returns `response` without the tokens that end a turn or pad it.
pub(crate) fn without_end_tokens(response: &str) -> &str {
    static END_TOKENS: LazyLock<Regex> = LazyLock::new(|| {
        // Others, such as `<|end_of_solution|>`, are part of the answer's format.
        let named = "(?:im_end|end|endoftext|end[_▁]of[_▁](?:text|turn|turn_token|sentence)|eo[stm](?:_id)?\
                     |role_end|return|user|observation|(?:\\w*_|▁)?pad(?:ding|_id|▁)?)";
        let token = format!(
            r"(?i:<[|｜]{named}[|｜]>|</s>|<(?:eos|pad|end_of_turn|turn\||seed:eos|SPECIAL_12)>|\[e~\[|\[(?:PAD|EOS|\|endofturn\|)\])"
        );
        Regex::new(&format!(r"(?:\s*{token})+\s*\z")).expect("a test uses the pattern")
    });
    END_TOKENS.find(response).map_or(response, |tokens| &response[..tokens.start()])
}

/// Returns what follows `prompt` in `query`, or `None` if the query does not hold the prompt's end.
///
/// The query's copy has been through the tokenizer, which may change white space, compose accents,
/// repeat an image's token, or cut off the start.
pub(crate) fn after_prompt<'a>(query: &'a str, prompt: &str) -> Option<&'a str> {
    if let Some(response) = query.strip_prefix(prompt) {
        return Some(response);
    }
    let is_kept = |c: &char| !c.is_whitespace() && *c != char::REPLACEMENT_CHARACTER;
    let decoded: String = query.chars().filter(is_kept).collect();
    let spellings: [String; 3] = [prompt.into(), prompt.nfc().collect(), prompt.nfkc().collect()];
    let spellings = spellings.map(|prompt| prompt.chars().filter(is_kept).collect::<String>());
    let end = [end_of_truncated, end_of_whole, end_of_tail]
        .iter()
        .find_map(|find| spellings.iter().find_map(|prompt| find(&decoded, prompt)))?;
    let mut passed = 0;
    let mut offsets = query.char_indices().filter(|(_, c)| is_kept(c)).map(|(at, c)| {
        passed += c.len_utf8();
        (passed, at + c.len_utf8())
    });
    let start = offsets.find(|(passed, _)| *passed == end).map_or(0, |(_, start)| start);
    let (rest, last_space) = (&query[start..], &prompt[prompt.trim_end().len()..]);
    Some(rest.strip_prefix(last_space).unwrap_or(rest))
}

fn end_of_whole(decoded: &str, prompt: &str) -> Option<usize> {
    // The model may repeat a prompt, so a match counts only if no more than a template precedes it.
    const LONGEST_TEMPLATE: usize = 64;
    decoded
        .find(prompt)
        .filter(|start| *start <= LONGEST_TEMPLATE)
        .map(|start| start + prompt.len())
}

fn end_of_truncated(decoded: &str, prompt: &str) -> Option<usize> {
    const MOST_TRIES: usize = 1000;
    let head = &decoded[..decoded.char_indices().nth(LEAST_MATCH)?.0];
    let mut rests = prompt.match_indices(head).take(MOST_TRIES).map(|(start, _)| &prompt[start..]);
    rests.find(|rest| decoded.starts_with(rest)).map(str::len)
}

/// The prompt's last characters may also occur earlier in it, as a chat template's do.
fn end_of_tail(decoded: &str, prompt: &str) -> Option<usize> {
    let tail = &prompt[prompt.char_indices().nth_back(LEAST_MATCH - 1)?.0..];
    let (start, _) = decoded.match_indices(tail).nth(prompt.matches(tail).count() - 1)?;
    Some(start + tail.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROMPT: &str = "<|im_start|>user\nSay \\boxed{1}.<|im_end|>\n<|im_start|>assistant\n\\boxed{1}<|im_end|>\n\
                          <|im_start|>user\n<|image_pad|>Cafe\u{301} , then 2?<|im_end|>\n<|im_start|>assistant\n";

    #[test]
    fn the_prompt_is_taken_off_however_the_tokenizer_has_changed_it() {
        for decoded in [
            PROMPT.to_owned(),
            format!("<s> {PROMPT}"),
            PROMPT.replace("|>u", "|> u").replace(" ,", ","),
            PROMPT.nfc().collect(),
            format!("\u{fffd}{}", &PROMPT[20..]),
            PROMPT[70..].into(),
            PROMPT[PROMPT.len() - 40..].into(),
            PROMPT.replace("<|image_pad|>", &"<|image_pad|>".repeat(9)),
        ] {
            for response in ["", "  return 2", &format!("{PROMPT} again")] {
                let found = after_prompt(&format!("{decoded}{response}"), PROMPT).map(String::from);
                assert_eq!(found.as_deref(), Some(response), "{decoded}");
            }
        }
        assert_eq!(after_prompt("Another prompt altogether. \\boxed{2}", PROMPT), None);
    }

    #[test]
    fn only_the_last_tokens_are_taken_off() {
        for end in [
            "",
            "<|im_end|>\n<|endoftext|><|endoftext|>",
            "<|eot_id|>",
            " </s>",
            "<｜end▁of▁sentence｜>",
            "<end_of_turn>\n<eos><pad>",
            "<|return|>",
            "[PAD]",
            "[e~[",
            "<|eot_id|><|finetune_right_pad_id|>",
        ] {
            for response in ["a<|im_end|>b", "<answer>2</answer>", "2<|end_of_solution|>"] {
                assert_eq!(without_end_tokens(&format!("{response}{end}")), response);
            }
        }
    }
}
