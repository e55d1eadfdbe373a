from my_plugin import grade

from gradebox_sdk import Sample


def test_only_an_output_with_the_expected_text_passes():
    assert grade(Sample("It is Paris.", expected="Paris"))["pass"]
    assert not grade(Sample("It is Rome.", expected="Paris"))["pass"]
