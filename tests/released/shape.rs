//! Compares JSON by its keys and their types, and not by its values.

use std::mem::discriminant;

use serde_json::Value;

/// Fails, with the path to the difference, unless `now` has every key of `released` with the same type.
///
/// Each item of a released list must have an item of its shape in the list now.
pub(crate) fn check(released: &Value, now: &Value) -> Result<(), String> {
    match (released, now) {
        (Value::Object(released), Value::Object(now)) => {
            for (key, value) in released {
                let value_now = now.get(key).ok_or_else(|| format!(".{key} is gone"))?;
                check(value, value_now).map_err(|why| format!(".{key}{why}"))?;
            }
            Ok(())
        }
        (Value::Array(released), Value::Array(now)) => {
            for item in released {
                let first = now.first().ok_or(" is empty")?;
                if !now.iter().any(|item_now| check(item, item_now).is_ok()) {
                    check(item, first).map_err(|why| format!("[]{why}"))?;
                }
            }
            Ok(())
        }
        _ if discriminant(released) == discriminant(now) && released.is_f64() == now.is_f64() => Ok(()),
        _ => Err(format!(" was like {released}, and is now {now}")),
    }
}
