% Figures: kept as PNG files where there is no display.

function hide_figures__()
  set(0, 'defaultfigurevisible', 'off');
  setenv('GNUTERM', 'unknown');
  toolkits = available_graphics_toolkits();
  if numel(toolkits) > 1 && any(strcmp(toolkits, 'gnuplot')), graphics_toolkit('gnuplot'); end
end

function save_figures__(figures)
  for h = sort(figures(:))'
    if ~isempty(get(h, 'currentaxes')) && call__('keeps_figures')
      try
        call__('keep_figure', drawn_file__(h, '.png', 120));
      catch failure
        note__(['a figure could not be saved: ' failure.message]);
      end
    end
  end
end

function write_figure__(h, file, resolution = 120)
  [~, ~, suffix] = fileparts(lower(file));
  call__('keep_picture', drawn_file__(h, suffix, resolution), file);
end

function file = drawn_file__(h, suffix, resolution)
  picture = getappdata(h, 'picture__');
  is_vector = any(strcmp(suffix, {'.pdf', '.eps', '.svg'}));
  if is_vector || isempty(picture) || ~is_untouched__(h, picture)
    if ~isempty(picture), show_picture__(picture); end
    picture = struct('file', [tempname() ifelse(is_vector, suffix, '.png')]);
    state = warning('off', 'all');
    unwind_protect
      draw_to_file__(h, picture.file, resolution);
    unwind_protect_cleanup
      warning(state);
    end_unwind_protect
  end
  file = picture.file;
end

function draw_to_file__(h, file, resolution)
  suffix = file(end - 2:end);
  if ~strcmp(graphics_toolkit(h), 'gnuplot')
    print(h, file, sprintf('-r%d', resolution));
    return
  end
  % Cairo's terminals find a font for any script, Chinese included.
  inches = get(h, 'position')(3:4) / 80;
  if ~strcmp(get(h, 'units'), 'pixels') || any(inches < 1), inches = [7, 5.25]; end
  switch suffix
    case 'png'
      terminal = sprintf('pngcairo enhanced size %d,%d fontscale %g linewidth %g pointscale %g', ...
                         round(inches * resolution), [1, 1.5, 1] * resolution / 96);
    case 'svg'
      terminal = sprintf('svg enhanced size %d,%d', round(inches * 96));
    otherwise
      terminal = sprintf('%scairo enhanced color size %gin,%gin', suffix, inches);
  end
  % Through a file: fed through Octave's pipe, a gnuplot that stumbles leaves Octave waiting for ever.
  commands = [tempname() '.gp'];
  stream = fopen(commands, 'w');
  fprintf(stream, 'set encoding utf8\nset terminal %s\nset output ''%s''\nset multiplot\n', terminal, strrep(file, '''', ''''''));
  if ~exist('__gnuplot_draw_figure__'), addpath([fileparts(which('__gnuplot_drawnow__')) '/private'], '-end'); end
  % gnuplot reads whatever follows a line without points as that line's data.
  lines = findall(h, 'type', 'line');
  empty = lines(arrayfun(@(line) isempty(get(line, 'xdata')), lines));
  set(empty, 'xdata', NaN, 'ydata', NaN);
  originals = [make_labels_harmless__(h), make_room_for_titles__(h, 72 * inches(2))];
  __gnuplot_draw_figure__(h, stream, true);
  for original = fliplr(originals)
    if ishghandle(original{1}{1}), set(original{1}{:}); end
  end
  set(empty, 'xdata', [], 'ydata', []);
  fclose(stream);
  call__('run_gnuplot', gnuplot_binary(), commands);
end

function originals = make_room_for_titles__(h, height_pt)
  % Octave leaves room for one line, and gnuplot draws any others above the picture's edge.
  originals = {};
  for ax = findall(h, 'type', 'axes')'
    title = get(ax, 'title');
    more_lines = numel(strsplit(strjoin(cellstr(get(title, 'string'))', "\n"), "\n")) - 1;
    if more_lines > 0 && strcmp(get(ax, 'units'), 'normalized')
      box = get(ax, 'position');
      originals{end + 1} = {ax, 'position', box};
      box(4) = max(box(4) / 2, box(4) - 1.6 * more_lines * get(title, 'fontsize') / height_pt);
      set(ax, 'position', box);
    end
  end
end

function label = harmless__(label)
  label = regexprep(label, {'"', '`', '\\$'}, {'”', '‘', '∖'});
end

function originals = make_labels_harmless__(h)
  % Octave hands labels to gnuplot unescaped, where a quote would end one and backticks would run a command.
  originals = {};
  for name = {'displayname', 'string', 'xticklabel', 'yticklabel', 'zticklabel'}
    for owner = findall(h, '-property', name{1})'
      if ~ishghandle(owner), continue; end  % a legend rebuilds its parts
      label = get(owner, name{1});
      if (ischar(label) || iscellstr(label)) && ~isempty(label)
        harmless = harmless__(cellstr(label));
        if ~isequal(harmless, cellstr(label))
          originals{end + 1} = {owner, name{1}, label};
          set(owner, name{1}, ifelse(isscalar(harmless), harmless{1}, harmless));
        end
      end
    end
  end
end

function answer = is_untouched__(h, picture)
  answer = isequal(get(h, 'children'), picture.axes) && isempty(get(get(picture.axes, 'title'), 'string')) ...
           && numel(get(picture.axes, 'children')) <= 1 && strcmp(get(picture.axes, 'tag'), 'picture__');
end

function results = toolbox_plot__(name, count, given)
  % Python draws it. It gets a figure of its own unless the current one is empty.
  h = get(0, 'currentfigure');
  if isempty(h) || ~isempty(get(h, 'children')), h = figure(); end
  [file, pixels] = call__('draw', name, given);
  picture = struct('file', file, 'axes', axes('parent', h, 'visible', 'off', 'tag', 'picture__'));
  set(h, 'position', [get(h, 'position')(1:2), pixels]);
  setappdata(h, 'picture__', picture);
  if setting__('windows'), show_picture__(picture); end
  results = {h}(1:count);
end

function show_picture__(picture)
  if isaxes(picture.axes) && strcmp(get(picture.axes, 'tag'), 'picture__') && isempty(get(picture.axes, 'children'))
    pixels = imread(picture.file);
    image('parent', picture.axes, 'cdata', pixels, 'xdata', [1, columns(pixels)], 'ydata', [1, rows(pixels)]);
    set(picture.axes, 'position', [0, 0, 1, 0.93], 'ydir', 'reverse', 'visible', 'off', 'xlim', [1, columns(pixels)], 'ylim', [1, rows(pixels)]);
  end
end

function wait_for_windows__()
  while ~isempty(allchild(0)) && ~call__('enter_was_pressed')
    pause(0.2);
  end
end

function varargout = close(varargin)
  varargin = plain__(varargin);
  figures = get(0, 'currentfigure');
  if any(strcmpi(varargin, 'all'))
    figures = get(0, 'children');
  elseif nargin > 0 && isnumeric(varargin{1})
    figures = varargin{1}(isfigure(varargin{1}));
  end
  varargout = {1}(1:nargout);
  if isempty(figures), return; end
  if ~setting__('windows'), save_figures__(figures); end
  delete(figures);
end

function saveas(h, file, type)
  if nargin < 3, type = 'fig'; end
  write_figure__(figure_of__(h), call__('picture_name', pwd(), plain__(file), plain__(type)));
end

function savefig(varargin)
  varargin = plain__(varargin);
  names = [varargin(cellfun('ischar', varargin)), {'Untitled'}];
  write_figure__(figure_of__(varargin{cellfun('isnumeric', varargin)}), call__('picture_name', pwd(), names{1}, 'fig'));
end

function print(varargin)
  varargin = plain__(varargin);
  words = varargin(cellfun('ischar', varargin));
  options = [words(strncmp(words, '-', 1)), {'-dpng', '-r150'}];
  file = words(~strncmp(words, '-', 1));
  if isempty(file)
    note__('print without a file name does nothing');
    return
  end
  number = str2double(regexprep(options(~cellfun('isempty', regexp(options, '^-f\d'))), '^-f', ''));
  type = regexprep(options{find(strncmp(options, '-d', 2), 1)}, '^-d|(?<=eps)c?2?$', '');
  resolution = max(96, str2double(options{find(strncmp(options, '-r', 2), 1)}(3:end)));
  h = figure_of__([varargin{cellfun('isnumeric', varargin)}, number]);
  write_figure__(h, call__('picture_name', pwd(), file{1}, type), resolution);
end

function h = figure_of__(h)
  if nargin == 0 || isempty(h), h = gcf(); end
  h = ancestor(h(1), 'figure');
end
