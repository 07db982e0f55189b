//! A check of trait implementations, made by the compiler.

/// `implements!(Clone + Send: A, B)` compiles only if both types implement both traits.
macro_rules! implements {
    ($($first:ident)::+ $(<$name:ident = $value:ty>)? $(+ $more:ident)*: $($type:ty),+) => {
        const _: () = {
            const fn check<T: $($first)::+ $(<$name = $value>)? $(+ $more)* + 'static>() {}
            $(check::<$type>();)+
        };
    };
}
