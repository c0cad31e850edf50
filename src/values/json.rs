//! Reading JSON as editors leave it.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, Deserializer, Unexpected, Visitor};

use super::error::{Error, Result};

/// Skips a byte order mark. An error gives the path to the value, and its line.
pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a [u8]) -> Result<T> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    // Finding the cause takes more passes, which a sound file is spared.
    let syntax = |text: &[u8]| serde_json::from_slice::<de::IgnoredAny>(text);
    // A number that is cut off counts as invalid, until it gets one more digit.
    let is_cut_off = || {
        [text, &[text, b"0"].concat()]
            .into_iter()
            .any(|text| syntax(text).is_err_and(|error| error.is_eof()))
    };
    serde_json::from_slice(text).map_err(|error| match syntax(text) {
        _ if matches!(text, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => {
            Error::file("the text is UTF-16; save it as UTF-8")
        }
        Err(syntax) if is_cut_off() => {
            Error::file(format!("the JSON is cut off at line {}", syntax.line()))
        }
        Err(syntax) if is_at_nan(text, &syntax) => {
            Error::file(format!("NaN or infinity at line {}", syntax.line()))
        }
        Err(syntax) => Error::file(format!("not valid JSON: {syntax}")),
        Ok(_) => {
            let again = serde_path_to_error::deserialize::<_, T>(
                &mut serde_json::Deserializer::from_slice(text),
            );
            again.err().map_or(Error::file(error), Error::file)
        }
    })
}

/// Python and others write these, although JSON has no such numbers.
fn is_at_nan(text: &[u8], error: &serde_json::Error) -> bool {
    let line = text
        .split(|&byte| byte == b'\n')
        .nth(error.line().saturating_sub(1));
    let rest = line.and_then(|line| line.get(error.column().saturating_sub(1)..));
    rest.is_some_and(|rest| rest.starts_with(b"NaN") || rest.starts_with(b"Infinity"))
}

/// An integer, which text may also spell `1.0` or `1e0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(transparent)]
pub(crate) struct Whole<T>(pub T);

impl<'de, T: Deserialize<'de> + TryFrom<i64>> Deserialize<'de> for Whole<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(WholeVisitor(PhantomData))
        } else {
            T::deserialize(deserializer).map(Self)
        }
    }
}

struct WholeVisitor<T>(PhantomData<T>);

impl<T: TryFrom<i64>> Visitor<'_> for WholeVisitor<T> {
    type Value = Whole<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a whole number that fits {}", std::any::type_name::<T>())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Whole<T>, E> {
        T::try_from(number)
            .map(Whole)
            .map_err(|_| E::invalid_value(Unexpected::Signed(number), &self))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Whole<T>, E> {
        let signed = i64::try_from(number)
            .map_err(|_| E::invalid_value(Unexpected::Unsigned(number), &self))?;
        self.visit_i64(signed)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Whole<T>, E> {
        if number.fract() == 0.0 && number.abs() < 2f64.powi(53) {
            self.visit_i64(number as i64)
        } else {
            Err(E::invalid_value(Unexpected::Float(number), &self))
        }
    }
}
