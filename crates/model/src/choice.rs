//! Which backend and models serve the judge where no host lends its own.

use std::time::Duration;

use followthrough_runtime::Environment;
use followthrough_runtime::config::JudgeOptions;

use crate::{ApiKey, Backend, Question};

const ANTHROPIC: &str = "anthropic/";
const MAX_ANSWER_TOKENS: u32 = 1024;
/// `claude` would otherwise use its own, which is a coding agent's.
const SYSTEM_PROMPT_FOR_CLAUDE: &str = "You review the work of a coding agent.";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Choice {
    pub backend: Backend,
    /// For when `judge.models` lists none that the backend serves. It has no provider in front.
    pub default_model: String,
    listed: Vec<String>,
    timeout: Duration,
}

impl Choice {
    /// `judge.endpoint` when it is set, else the Anthropic API when there is a key for it.
    pub fn over_http(environment: &Environment, options: &JudgeOptions) -> Option<Self> {
        if let (Some(url), Some(model)) = (&options.endpoint.url, &options.endpoint.model) {
            let api_key = options.endpoint.api_key_env.as_ref().and_then(|name| ApiKey::new(environment.get(name)?));
            return Some(Self::new(Backend::OpenAiCompatible { base_url: url.clone(), api_key }, model, options));
        }
        let api_key = ApiKey::new(environment.get("ANTHROPIC_API_KEY")?)?;
        let base_url = environment.get("ANTHROPIC_BASE_URL").map(str::to_owned);
        Some(Self::new(Backend::Anthropic { api_key, base_url }, "claude-haiku-4-5", options))
    }

    /// As [`Self::over_http`], or else a nested `claude`.
    pub fn in_claude_code(environment: &Environment, options: &JudgeOptions) -> Self {
        let mut choice = Self::over_http(environment, options).unwrap_or_else(|| Self::nested_claude(options));
        if let Some(model) = environment.get("REFLECTION_CC_MODEL").filter(|_| choice.is_anthropic()) {
            model.trim().clone_into(&mut choice.default_model);
        }
        choice
    }

    /// The `claude` on the `PATH`. An alias, because each cloud provider has its own name for the model.
    pub fn nested_claude(options: &JudgeOptions) -> Self {
        Self::new(Backend::ClaudeCli { program: "claude".into() }, "haiku", options)
    }

    fn new(backend: Backend, default_model: &str, options: &JudgeOptions) -> Self {
        let timeout = Duration::from_secs(options.timeout_seconds.into());
        Self { backend, default_model: default_model.to_owned(), listed: options.models.clone(), timeout }
    }

    pub fn is_anthropic(&self) -> bool {
        !matches!(self.backend, Backend::OpenAiCompatible { .. })
    }

    /// Whether the backend has the model of this `provider/model` name.
    pub fn serves(&self, name: &str) -> bool {
        self.is_anthropic() && name.starts_with(ANTHROPIC)
    }

    /// The `provider/model` names to try, in order. There is at least one.
    pub fn models(&self) -> Vec<String> {
        let served: Vec<_> = self.listed.iter().filter(|name| self.serves(name)).cloned().collect();
        let provider = if self.is_anthropic() { ANTHROPIC } else { "endpoint/" };
        if served.is_empty() { vec![format!("{provider}{}", self.default_model)] } else { served }
    }

    /// A question to the named model, or to the first of [`Self::models`].
    pub fn question<'a>(&'a self, name: Option<&'a str>, prompt: &'a str) -> Question<'a> {
        let served = name.into_iter().chain(self.listed.iter().map(String::as_str)).find(|name| self.serves(name));
        let model = served.and_then(|name| name.strip_prefix(ANTHROPIC)).unwrap_or(&self.default_model);
        let system = if matches!(self.backend, Backend::ClaudeCli { .. }) { SYSTEM_PROMPT_FOR_CLAUDE } else { "" };
        Question { model, system, prompt, max_tokens: MAX_ANSWER_TOKENS, timeout: self.timeout }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_outranks_a_key_and_only_anthropic_models_are_used() {
        let with_key = Environment::new([("ANTHROPIC_API_KEY".to_owned(), "key".to_owned())]);
        let models = ["openai/a", "anthropic/b", "anthropic/c"].map(str::to_owned).to_vec();
        let mut options = JudgeOptions { models, ..JudgeOptions::default() };
        assert_eq!(Choice::over_http(&Environment::default(), &options), None);

        let anthropic = Choice::over_http(&with_key, &options).unwrap();
        assert_eq!(anthropic.models(), ["anthropic/b", "anthropic/c"]);
        assert_eq!([None, Some("anthropic/c")].map(|name| anthropic.question(name, "").model), ["b", "c"]);

        (options.endpoint.url, options.endpoint.model) = (Some("http://localhost".into()), Some("org/small".into()));
        let endpoint = Choice::over_http(&with_key, &options).unwrap();
        assert_eq!(endpoint.models(), ["endpoint/org/small"]);
        assert_eq!(endpoint.question(Some("endpoint/org/small"), "").model, "org/small");
    }
}
