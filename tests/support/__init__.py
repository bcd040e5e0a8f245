"""What the tests share: reference data, random models, and answers by brute force."""
