//! The registry's `depends` expressions. The generator compiles this file too.

/// Evaluates one: `+` is and, `,` is or, left to right, with parentheses.
pub fn holds(expression: &str, known: &impl Fn(&str) -> bool) -> bool {
    let mut depth = 0;
    for (at, c) in expression.char_indices().rev() {
        depth += i32::from(c == ')') - i32::from(c == '(');
        if depth == 0 && matches!(c, '+' | ',') {
            let (left, right) = (holds(&expression[..at], known), holds(&expression[at + 1..], known));
            return if c == '+' { left && right } else { left || right };
        }
    }
    match expression.strip_prefix('(') {
        Some(inner) => holds(&inner[..inner.len() - 1], known),
        None => known(expression),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn depends_expressions_follow_their_parentheses() {
        let holds = |expression| super::holds(expression, &|name| name == "yes");
        assert!(holds("(no+yes),yes") && holds("yes+(no,yes)") && holds("((yes))"));
        assert!(!holds("no+(yes,yes)") && !holds("(yes,no)+(no,no)"));
    }
}
