% Waiting for the user, and leaving.

function varargout = pause(varargin)
  if nargin > 0
    [varargout{1:nargout}] = builtin('pause', plain__(varargin){:});
  elseif strcmp(builtin('pause', 'query'), 'on')
    drawnow();
    call__('wait_for_enter');
  end
end

function answer = input(prompt, kind)
  drawnow();
  answer = call__('read_line', do_string_escapes(plain__(prompt)));
  if nargin < 2 && isempty(strtrim(answer))
    answer = [];
  elseif nargin < 2
    answer = evalin('caller', code__(answer));
  end
end

function keyboard()
  error('keyboard is not supported; use `nnfaithful shell` to look at variables.');
end

function clc()
  % The output of a run is its record, so nothing is wiped.
end

function status = web(varargin)
  printf('%s\n', plain__(varargin){1:min(1, nargin)});
  if nargout > 0, status = 0; end
end

function exit(varargin)
  finish__([varargin(cellfun('isnumeric', varargin)), {0}]{1});
end

function quit(varargin)
  finish__([varargin(cellfun('isnumeric', varargin)), {0}]{1});
end

function format(varargin)
  % MATLAB reads `format long g` and `format longG` alike, and `format default` as no argument.
  words = lower(plain__(varargin));
  is_spacing = ismember(words, {'compact', 'loose'});
  style = strrep([words{~is_spacing}, ''], 'default', '');
  builtin('format', {style}{~isempty(style)}, words{is_spacing});
end

function results = needs_a_window__(name, count, given)
  error('%s is not supported: name the file or the value in the script.', name);
end

function results = message_box__(name, count, given)
  disp(char(plain__(given{1})));
  results = cell(1, count);
end

function text = help(varargin)
  name = [plain__(varargin), {''}]{1};
  text = call__('help_text', name);
  if isempty(text), text = octave__('help', name); end
  if nargout == 0
    disp(text);
    clear('text');
  end
end

function doc(varargin)
  help(varargin{:});
end
